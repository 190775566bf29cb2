#pragma once

#include <mainspring/job.hpp>

namespace mainspring::detail {

/// How one attempt of a run ended.
struct Outcome {
  std::exception_ptr error{};
  /// The error's message, or else the timeout's.
  std::string message{};
  bool timed_out = false;
  /// The error is GiveUp.
  bool is_final = false;
  /// It threw RetryAfter, which is no error.
  std::optional<Duration> retry_after{};
  /// From 0 to 1: how much of its spread a retry's wait gets.
  double spread = 0;

  [[nodiscard]] bool has_returned() const noexcept { return !error && !retry_after; }
  [[nodiscard]] RunResult result() const noexcept {
    return error         ? RunResult::failed
           : timed_out   ? RunResult::timed_out
           : retry_after ? RunResult::postponed
                         : RunResult::succeeded;
  }
};

/// The keys that `[[async]]` and the hooks share with `[[scheduled]]`, where they are given.
struct RunOptions {
  std::optional<Duration> timeout{};
  std::optional<int> retries{};
  std::optional<Duration> backoff{};

  friend bool operator==(const RunOptions&, const RunOptions&) = default;
};

inline std::string timeout_message(Duration timeout) {
  return "timed out after " + format_duration(timeout);
}

struct RetryPolicy {
  int retries = 0;
  Duration backoff = std::chrono::seconds(1);

  /// With what `options` gives in its place.
  [[nodiscard]] RetryPolicy with(const RunOptions& options) const noexcept {
    return {options.retries.value_or(retries), options.backoff.value_or(backoff)};
  }
};

/// The one rule for retries: how long to wait before the next attempt, or nothing if the run is
/// over. `failures` counts the attempts that have used up a retry, and is brought up to date.
std::optional<Duration> plan_retry(const RetryPolicy& policy, const Outcome& outcome,
                                   int& failures) noexcept;

}  // namespace mainspring::detail
