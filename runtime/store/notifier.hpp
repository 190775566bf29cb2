#pragma once

#include "app/host.hpp"

namespace mainspring::detail::store {

/// Runs users' log handlers and stop callbacks for the lease's threads, which nothing may hold up.
/// Thread-safe.
class Notifier {
 public:
  explicit Notifier(const Reporter& reporter) : reporter_(reporter) {}

  void log(LogLevel level, std::string text) noexcept {
    post(log_, [this, level, line = std::move(text)] { reporter_.log(level, line); });
  }
  void request_stop(std::stop_source source) noexcept {
    post(stops_, [stop = std::move(source)]() mutable { stop.request_stop(); });
  }
  /// Waits for what has been posted. What comes later runs in place.
  void close() noexcept {
    is_closed_ = true;
    log_.stop();
    stops_.stop();
  }

 private:
  static PoolOptions threads(std::size_t most) {
    return {.core_size = 0,
            .max_size = most,
            .queue_capacity = unbounded,
            .thread_name_prefix = "mainspring-note"};
  }

  template <class F>
  void post(ThreadPool& pool, F work) noexcept {
    Task task = [held = std::move(work)]() mutable {
      const Scoped own(this_thread.is_timer, true);
      held();
    };
    try {
      if (!is_closed_) pool.execute(std::move(task));
    } catch (const CallError&) {  // NOLINT(bugprone-empty-catch): without a thread, it runs here
    }
    task();  // NOLINT(bugprone-use-after-move): it is empty if the pool has taken it
  }

  const Reporter& reporter_;
  std::atomic<bool> is_closed_{false};
  /// One thread keeps the lines in order.
  ThreadPool log_{threads(1)}, stops_{threads(64)};
};

}  // namespace mainspring::detail::store
