#pragma once

#include "app/host.hpp"

#include <condition_variable>
#include <utility>

namespace mainspring::detail::store {

/// Wakes the dispatcher, and knows whether it is busy. Thread-safe.
class Wakeup {
 public:
  /// While the dispatcher is busy it counts as work in `in_flight`, if there is one.
  explicit Wakeup(InFlightCount* in_flight) noexcept : in_flight_(in_flight) {}

  /// Ringing does nothing until then.
  void open() noexcept {
    const std::lock_guard lock(mutex_);
    is_open_ = true;
    set_busy(true);
  }
  void close() noexcept {
    const std::lock_guard lock(mutex_);
    is_open_ = false;
    set_busy(false);
  }

  void ring() noexcept {
    const std::lock_guard lock(mutex_);
    if (!is_open_ || std::exchange(has_rung_, true)) return;
    set_busy(true);
    rung_.notify_one();
  }

  /// Returns at once if it has rung since the last wait.
  void wait() {
    std::unique_lock lock(mutex_);
    if (!has_rung_) set_busy(false);
    rung_.wait(lock, [this] { return has_rung_; });
    has_rung_ = false;
  }

  /// Whether the dispatcher has slept ever since this was last asked. A manual clock asks the App
  /// in between, and so cannot miss work that moves from one to the other.
  bool has_slept() noexcept {
    const std::lock_guard lock(mutex_);
    return !std::exchange(was_busy_, is_busy_);
  }

 private:
  void set_busy(bool busy) noexcept {
    was_busy_ = was_busy_ || busy;
    if (std::exchange(is_busy_, busy) != busy && in_flight_)
      busy ? in_flight_->enter() : in_flight_->leave();
  }

  InFlightCount* const in_flight_;
  std::mutex mutex_;
  std::condition_variable rung_;
  bool is_open_ = false, has_rung_ = false, is_busy_ = false, was_busy_ = false;
};

}  // namespace mainspring::detail::store
