#pragma once

#include <mainspring/job.hpp>

namespace mainspring::detail {

/// How one attempt of a run ended.
struct Outcome {
  std::exception_ptr error{};
  /// The error's message, or else the timeout's.
  std::string message{};
  bool timed_out = false;

  [[nodiscard]] RunResult result() const noexcept {
    return error ? RunResult::failed : timed_out ? RunResult::timed_out : RunResult::succeeded;
  }
};

inline std::string timeout_message(Duration timeout) {
  return "timed out after " + format_duration(timeout);
}

struct RetryPolicy {
  int retries = 0;
  Duration backoff{};
};

/// The one rule for retries: how long to wait before the next attempt, or nothing if the run is
/// over. `failures` counts the attempts that have used up a retry, and is brought up to date.
std::optional<Duration> plan_retry(const RetryPolicy& policy, const Outcome& outcome,
                                   int& failures) noexcept;

}  // namespace mainspring::detail
