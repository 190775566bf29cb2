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
  void warn(const JobEvent& event) const noexcept;

  const Reporter& reporter_;
};

}  // namespace mainspring::detail
