#pragma once

#include <mainspring/job.hpp>
#include "base/reporter.hpp"

#include <atomic>
#include <forward_list>
#include <vector>

namespace mainspring::detail {

/// Tells listeners what jobs do, and the error handler and the log what goes wrong. Thread-safe.
class EventBus {
 public:
  explicit EventBus(const Reporter& reporter) noexcept : reporter_(reporter) {}

  /// Listeners stay until `forget_listeners`, which needs every job to have ended.
  void listen(JobListener listener);
  void forget_listeners() noexcept;
  [[nodiscard]] bool has_listeners() const noexcept {
    return listeners_.load(std::memory_order_relaxed) != nullptr;
  }

  void publish(const JobEvent& event) noexcept;

 private:
  using Listeners = std::vector<std::shared_ptr<const JobListener>>;

  /// A stall makes every job late at once, so most such lines are only counted.
  void warn(const JobEvent& event) noexcept;

  const Reporter& reporter_;
  std::atomic<const Listeners*> listeners_{nullptr};
  std::mutex mutex_;
  /// Every version of the list, because a run may still be walking an older one.
  std::forward_list<Listeners> versions_;
  TimePoint window_start_{};
  std::uint64_t warnings_in_window_ = 0;
};

}  // namespace mainspring::detail
