#pragma once

#include <mainspring/job.hpp>
#include "base/append_list.hpp"
#include "base/reporter.hpp"

namespace mainspring::detail {

/// Tells listeners what runs do, and the log which are late or skipped. Thread-safe.
class EventBus {
 public:
  explicit EventBus(const Reporter& reporter) noexcept : reporter_(reporter) {}

  void publish(const JobEvent& event, bool is_of_job = true) noexcept;
  [[nodiscard]] bool has_listeners(bool is_of_job) const noexcept {
    return run_listeners.first() || (is_of_job && job_listeners.first());
  }

  AppendList<JobListener> job_listeners, run_listeners;

 private:
  void warn(const JobEvent& event) const noexcept;

  const Reporter& reporter_;
};

}  // namespace mainspring::detail
