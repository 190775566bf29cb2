#pragma once

#include <atomic>
#include <chrono>
#include <ctime>
#include <memory>
#include <mutex>

namespace mainspring::detail::admin {

/// A value that is costly to make when there are many jobs. It is reused for a few times as long as
/// it took to make: with few jobs it is always fresh, and with many, no number of clients can keep
/// a core or the scheduler's lock busy. Safe from any thread.
template <class T>
class Throttled {
 public:
  template <class Make>
  std::shared_ptr<const T> get(Make make) {
    const std::lock_guard lock(mutex_);
    if (stale_.exchange(false) || Steady::now() >= fresh_until_) {
      fresh_until_ = {};
      const auto before = cpu_time();
      value_ = std::make_shared<const T>(make());
      if (const auto cost = cpu_time() - before; cost > negligible_cost) {
        fresh_until_ = Steady::now() + std::min(reuse_factor * cost, longest_reuse);
      }
    }
    return value_;
  }

  /// The next `get` makes it again. Never waits.
  void invalidate() noexcept { stale_ = true; }

 private:
  using Steady = std::chrono::steady_clock;
  static constexpr int reuse_factor = 9;
  static constexpr std::chrono::nanoseconds negligible_cost = std::chrono::milliseconds(5),
                                            longest_reuse = std::chrono::seconds(2);

  // Not the time that passes, which a busy machine would stretch.
  static std::chrono::nanoseconds cpu_time() noexcept {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  std::mutex mutex_;
  std::shared_ptr<const T> value_;
  Steady::time_point fresh_until_{};
  std::atomic<bool> stale_{false};
};

}  // namespace mainspring::detail::admin
