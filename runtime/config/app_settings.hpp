#pragma once

#include <mainspring/calendar.hpp>
#include <mainspring/config.hpp>
#include <mainspring/executor.hpp>
#include "config/setting.hpp"

#include <optional>
#include <set>
#include <string>

#include <string_view>
#include <utility>
#include <vector>

namespace mainspring::detail {

/// A name that only the App can look up, and where it was written.
struct Reference {
  std::string name;
  std::string where;
};

struct ExecutorSettings {
  Reference id;
  /// Empty for an inline executor.
  std::optional<PoolOptions> pool;
};

struct JobSettings {
  /// The job's name. It is empty only if `ref` and `method` are set.
  Reference id;
  /// Both or neither. With them this declares a job; without, it changes the job named `id`.
  std::optional<Reference> ref, method;
  /// A trigger registered by name, in place of trigger keys.
  std::optional<Reference> trigger;
  bool enabled = true;
  /// Keys of `[[scheduled]]`, placeholders filled, for `override_job_spec`.
  std::vector<Setting> settings;
};

/// Changes the options of the async method named `id`.
struct CallSettings {
  Reference id;
  /// Placeholders filled, for `override_run_options`.
  std::vector<Setting> settings;
};

/// All that a Config says to the core, checked as far as it can be without an App.
struct AppSettings {
  std::optional<Duration> stop_timeout;
  std::optional<Reference> async_executor, scheduler_executor, exception_handler;
  std::vector<ExecutorSettings> executors;
  std::vector<JobSettings> jobs;
  std::vector<CallSettings> calls;
  std::vector<std::pair<std::string, Calendar>> calendars;
  /// Each XML `bean`'s id, and its class as C++ spells it.
  std::vector<std::pair<Reference, std::string>> beans;
};

/// Throws Error.
AppSettings read_app_settings(const Config& config);

/// Fills its placeholders, and adds them to its place, so that a later error names them. Throws
/// Error.
void fill_setting(Setting& setting, const Config& config, const Config::Overrides& overrides);

/// The parts that are read only once, and differ in the two: "executors" and "[admin]".
std::set<std::string_view> changes_that_need_a_restart(const Config& old, const Config& config);

/// The settings of a table that an optional library reads, such as "admin", with their keys
/// unchecked and their placeholders filled. Throws Error.
std::vector<Setting> read_section(const Config& config, std::string_view section);

}  // namespace mainspring::detail
