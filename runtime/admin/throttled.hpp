#pragma once

#include <atomic>
#include <chrono>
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
    const auto start = Steady::now();
    if (stale_.exchange(false) || start >= fresh_until_) {
      fresh_until_ = {};
      value_ = std::make_shared<const T>(make());
      const auto end = Steady::now();
      fresh_until_ = end + std::min<Steady::duration>(reuse_factor * (end - start), longest_reuse);
    }
    return value_;
  }

  /// The next `get` makes it again. Never waits.
  void invalidate() noexcept { stale_ = true; }

 private:
  using Steady = std::chrono::steady_clock;
  static constexpr int reuse_factor = 9;
  static constexpr auto longest_reuse = std::chrono::seconds(2);

  std::mutex mutex_;
  std::shared_ptr<const T> value_;
  Steady::time_point fresh_until_{};
  std::atomic<bool> stale_{false};
};

}  // namespace mainspring::detail::admin
