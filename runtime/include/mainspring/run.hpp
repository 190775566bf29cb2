#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>

namespace mainspring {

/// What a job may know about the run that it is in. A copy stays valid after the run.
struct Run {
  /// The slot that this run serves. After missed slots, the latest of them.
  std::chrono::system_clock::time_point scheduled_time{};
  /// 1 at first; higher for a retry, and for a run that a crash cut short.
  int attempt = 1;
  /// How many earlier slots got no run of their own since the last run.
  std::int64_t missed = 0;
  /// Requested when the App stops, or the job is cancelled, times out or loses its lease.
  std::stop_token stop{};
  /// With a store, grows with every run of the job in the cluster. Otherwise 0.
  std::int64_t fencing_token = 0;
};

/// The run that this thread is in.
const Run& this_run();

}  // namespace mainspring
