#include "invoke/retry.hpp"

#include <algorithm>

namespace mainspring::detail {

std::optional<Duration> plan_retry(const RetryPolicy& policy, const Outcome& outcome,
                                   int& failures) noexcept {
  constexpr Duration longest = std::chrono::hours(1);
  if (!outcome.error || failures >= policy.retries) return std::nullopt;
  Duration delay = policy.backoff;
  for (int i = 0; i < std::min(failures, 64) && delay < longest; ++i) delay *= 2;
  ++failures;
  return std::min(delay, std::max(policy.backoff, longest));
}

}  // namespace mainspring::detail
