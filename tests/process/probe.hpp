#pragma once

#include <mainspring/clock.hpp>
#include <mainspring/run.hpp>

#include <cstdio>
#include <stdexcept>

class Backlog {
 public:
  Backlog(mainspring::Clock& clock, std::stop_token stopping)
      : clock_(clock), stopping_(std::move(stopping)) {}
  Backlog(const Backlog&) = delete;
  virtual ~Backlog() { std::printf("destroyed after %d calls\n", calls_); }

  /// Holds up the queue until the stop has begun.
  [[async]] virtual void block() { clock_.sleep_for(std::chrono::hours(1), stopping_); }
  [[async]] virtual void count(int more) {
    ++calls_;
    if (more > 0) count(more - 1);
  }
  [[async]] virtual void hang() {
    std::printf("written, but not flushed");
    clock_.sleep_for(std::chrono::hours(1));
  }

 private:
  [[scheduled(initial_delay = 1ms)]] static void announce() { std::fputs("ready\n", stderr); }

  mainspring::Clock& clock_;
  std::stop_token stopping_;
  int calls_ = 0;
};

class Copyable {
 public:
  [[async]] virtual void call() {}
};

class Broken {
  [[on_start]] static void open() { throw std::runtime_error("no database"); }
};

class Hesitant {
  [[on_start]] static void open() {
    std::fputs("opening\n", stderr);
    mainspring::system_clock()->sleep_for(std::chrono::hours(1), mainspring::this_run().stop);
  }
  [[on_stop]] static void close() { std::fputs("closed\n", stderr); }
};

class Watch {
  [[scheduled(cron = "${cron:-}", zone = "UTC")]] static void slot(const mainspring::Run& run) {
    std::fprintf(stderr, "slot %s\n", mainspring::format_instant(run.scheduled_time).c_str());
  }
  [[scheduled(fixed_rate = "${rate:1h}")]] static void beat(const mainspring::Run& run) {
    static const auto first = run.scheduled_time;
    const auto number = (run.scheduled_time - first + std::chrono::milliseconds(50)) /
                        std::chrono::milliseconds(100);
    std::fprintf(stderr, "beat number %d, missed %d\n", static_cast<int>(number),
                 static_cast<int>(run.missed));
  }
};
