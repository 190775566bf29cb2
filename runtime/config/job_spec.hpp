#pragma once

#include <mainspring/error.hpp>
#include <mainspring/job_options.hpp>
#include <mainspring/trigger.hpp>
#include "config/setting.hpp"

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mainspring::detail {

/// What the arguments of one `[[scheduled]]` mean.
struct JobSpec {
  std::optional<std::string> name;
  Trigger trigger;
  JobOptions options;
  /// The zone that was stated, which a job turned off by `cron = "-"` would otherwise forget.
  std::optional<Zone> zone{};
};

/// Reads settings whose placeholders are filled. Throws Error for the first fault.
JobSpec read_job_spec(std::span<const Setting> settings);

/// `base` with `settings` laid over it. A trigger key replaces the whole trigger, but a new `cron`
/// keeps the old zone; `zone` or `initial_delay` alone changes only that. Throws Error.
JobSpec override_job_spec(JobSpec base, std::span<const Setting> settings);

/// Throws Error for a fault that `override_job_spec` would find whatever its base.
void check_job_overrides(std::span<const Setting> settings);

inline constexpr std::array<std::string_view, 6> trigger_keys{
    "cron", "zone", "dialect", "fixed_rate", "fixed_delay", "initial_delay"};

/// The keys of `[[scheduled]]`, in snake case.
std::span<const std::string_view> job_keys();
/// Which of `job_keys` is meant by `key`, in any accepted spelling.
std::optional<std::string_view> job_key(std::string_view key);

/// A fault that the tool can point at.
struct SettingProblem {
  enum class Severity { warning, error };
  enum class Part { key, value };

  Severity severity = Severity::error;
  /// Which setting; empty for the attribute as a whole.
  std::optional<std::size_t> index;
  Part part = Part::value;
  /// The place inside a string value.
  std::optional<ParseError::Range> range;
  /// The cause and the fix, without the place.
  std::string message;
};

/// Every fault in an attribute that is known at build time, by the rules of `read_job_spec`. Of a
/// value with a placeholder, only the syntax and the default are checked. An impossible date is an
/// error, and years before `now` a warning.
std::vector<SettingProblem> check_job_settings(std::span<const Setting> settings, TimePoint now);

}  // namespace mainspring::detail
