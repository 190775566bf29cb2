#pragma once

#include <mainspring/clock.hpp>

#include <atomic>

namespace mainspring::detail {

/// A time on an App's clock, which also passes in real time: a manual clock stands still while work
/// is stuck on something else.
struct Deadline {
  using RealTime = std::chrono::steady_clock::time_point;

  Duration uptime = Duration::max();
  RealTime real_time = RealTime::max();

  static Deadline after(const Clock& clock, Duration timeout) noexcept;
};

/// Odd while a thread is in `wait_until`. It is the process's, because whoever announces the end of
/// some work must not touch that work's App, which the waiter may destroy at once.
extern constinit std::atomic<std::uint32_t> progress_epoch;

void wake_waiters() noexcept;

/// Call it after any change that a `wait_until` may be waiting for.
inline void announce_progress() noexcept {
  if (progress_epoch.load() % 2 != 0) [[unlikely]]
    wake_waiters();
}

/// Blocks until `done`, which is asked again after each `announce_progress`, and may be asked by
/// other threads. Returns false if the deadline came first.
///
/// A manual clock is moved as far as sleeping work needs, unless this thread is a pool's.
bool wait_until(Clock& clock, const std::function<bool()>& done, const Deadline& deadline = {});

}  // namespace mainspring::detail
