#pragma once

#include <mainspring/job.hpp>
#include "base/append_list.hpp"
#include "base/reporter.hpp"

namespace mainspring::detail {

/// Tells listeners what runs do, and the log which are late or skipped. Thread-safe.
class EventBus {
 public:
  explicit EventBus(const Reporter& reporter) noexcept : reporter_(reporter) {}

  void publish(const JobEvent& event) noexcept;

  AppendList<JobListener> listeners;

 private:
  /// A stall makes every job late at once, so most such lines are only counted.
  void warn(const JobEvent& event) noexcept;

  const Reporter& reporter_;
  std::mutex mutex_;
  TimePoint window_start_{};
  std::uint64_t warnings_in_window_ = 0;
};

}  // namespace mainspring::detail
