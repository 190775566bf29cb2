#include "invoke/retry.hpp"

#include <algorithm>

namespace mainspring {

RetryAfter::RetryAfter(Duration delay)
    : Error("it asked to be tried again after " +
                format_duration(std::clamp(delay, Duration(), max_duration)),
            ErrorCode::other),
      delay_(std::clamp(delay, Duration(), max_duration)) {}

namespace detail {

std::optional<Duration> plan_retry(const RetryPolicy& policy, const Outcome& outcome,
                                   int& failures) noexcept {
  constexpr Duration longest = std::chrono::hours(1);
  if (!outcome.error) return outcome.retry_after;
  if (outcome.is_final || failures >= policy.retries) return std::nullopt;
  Duration delay = policy.backoff;
  for (int i = 0; i < std::min(failures, 64) && delay < longest; ++i) delay *= 2;
  ++failures;
  delay = std::min(delay, std::max(policy.backoff, longest));
  // So that runs that failed together do not all come back together.
  return delay + std::chrono::duration_cast<Duration>(delay * outcome.spread / 4);
}

}  // namespace detail
}  // namespace mainspring
