#pragma once

#include "base/text.hpp"
#include "config/job_spec.hpp"
#include "invoke/retry.hpp"

#include <array>

namespace mainspring::detail {

/// The keys that `[[async]]`, the hooks and `[calls]` share with `[[scheduled]]`.
inline constexpr std::array<std::string_view, 3> run_keys{"timeout", "retries", "backoff"};

inline bool is_run_key(std::string_view key) { return std::ranges::contains(run_keys, key); }

/// `options` with those of `settings` laid over it that have a run key. Their placeholders are
/// filled. Throws Error, by the rules for a job.
inline RunOptions override_run_options(RunOptions options, std::span<const Setting> settings) {
  for (const Setting& setting : settings) {
    if (!is_run_key(setting.key)) continue;
    const JobOptions read = override_job_spec({}, {&setting, 1}).options;
    const bool is_given = !trim(to_text(setting.value)).empty();
    if (setting.key == "timeout") options.timeout = read.timeout;
    if (setting.key == "retries")
      options.retries = is_given ? std::optional(read.retries) : std::nullopt;
    if (setting.key == "backoff")
      options.backoff = is_given ? std::optional(read.backoff) : std::nullopt;
  }
  return options;
}

}  // namespace mainspring::detail
