#pragma once

#include <mainspring/testing.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace doctest {
template <class T>
struct StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& items) {
    String text = "[";
    for (const T& item : items) text += (text.size() == 1 ? "" : ", ") + toString(item);
    return text + "]";
  }
};
template <>
struct StringMaker<std::string> {
  static String convert(const std::string& text) { return text.c_str(); }
};
}  // namespace doctest

namespace test {

using namespace std::chrono_literals;
using Seconds = std::vector<double>;
using Lines = std::vector<std::string>;

/// A list that any thread may add to.
template <class T>
class Record {
 public:
  void add(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
  }
  [[nodiscard]] std::vector<T> all() const {
    const std::lock_guard lock(mutex_);
    return items_;
  }
  /// Everything since the last `take`.
  std::vector<T> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(items_, {});
  }

 private:
  mutable std::mutex mutex_;
  std::vector<T> items_;
};

/// Holds threads up until it is opened.
class Gate {
 public:
  void pass() {
    ++waiting;
    open_.wait(false);
  }
  void open() {
    open_ = true;
    open_.notify_all();
  }

  std::atomic<int> waiting = 0;

 private:
  std::atomic<bool> open_ = false;
};

/// Waits for what other threads are about to bring about. The limit only ends a failing test.
inline bool eventually(const std::function<bool()>& condition) {
  const auto give_up = std::chrono::steady_clock::now() + 60s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    std::this_thread::sleep_for(100us);
  }
  return true;
}

/// The message of what `work` throws.
inline std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

/// Why the call that `work` makes or waits for did not run.
inline std::optional<mainspring::Refusal> refusal_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const mainspring::CallError& error) {
    return error.reason();
  }
  return std::nullopt;
}

inline std::string thread_name() {
  std::string name(16, '\0');
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.substr(0, name.find('\0'));
}

/// An App on a manual clock, and all that it reports.
struct Rig {
  explicit Rig(mainspring::Config config = {}) : app(clock, std::move(config)) {
    app.on_error([this](const mainspring::Failure& f) { errors.add(f.source + ": " + f.message); });
    app.on_log([this](mainspring::LogLevel, std::string_view line) { log.add(std::string(line)); });
  }

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(clock.uptime()).count();
  }

  /// A body that notes when it starts, and then takes `length`.
  auto body(mainspring::Duration length = {}) {
    return [this, length](const mainspring::Run& run) {
      starts.add(seconds());
      slots.add(mainspring::format_instant(run.scheduled_time));
      missed.add(run.missed);
      clock.sleep_for(length, run.stop);
    };
  }

  /// Notes events as "5 job skipped 2 misfire".
  void listen() {
    app.on_job_event([this](const mainspring::JobEvent& event) {
      std::string line = std::to_string(static_cast<int>(seconds())) + " " +
                         std::string(event.job) + " " + std::string(to_string(event.kind));
      if (event.kind == mainspring::JobEvent::Kind::skipped) {
        line += " " + std::to_string(event.skipped) + " " + std::string(to_string(event.reason));
      }
      events.add(line);
    });
  }

  [[nodiscard]] bool has_problem(std::string_view subject, std::string_view text) const {
    return std::ranges::any_of(app.health().problems, [&](const auto& problem) {
      return problem.subject == subject && problem.text.starts_with(text);
    });
  }

  void idle() { mainspring::testing::wait_until_idle(app); }

  mainspring::ManualClock clock;
  Record<std::string> errors, log, events, slots, notes;
  Record<double> starts;
  Record<std::int64_t> missed;
  Gate gate;
  mainspring::App app;
};

}  // namespace test
