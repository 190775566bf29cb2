#include <mainspring/job_options.hpp>

#include <mainspring/error.hpp>
#include "time/duration.hpp"

namespace mainspring {

void validate(const JobOptions& options) {
  if (options.max_concurrent < 1) {
    throw Error("max_concurrent must be at least 1, not " + std::to_string(options.max_concurrent));
  }
  if (options.retries < 0) {
    throw Error("retries must not be negative, but is " + std::to_string(options.retries));
  }
  if (options.timeout) detail::require_positive("timeout", *options.timeout);
  detail::require_not_negative("backoff", options.backoff);
  detail::require_not_negative("jitter", options.jitter);
  if (options.start_at && options.end_at && *options.end_at < *options.start_at) {
    throw Error("end_at (" + format_instant(*options.end_at) + ") is before start_at (" +
                format_instant(*options.start_at) + ")");
  }
}

}  // namespace mainspring
