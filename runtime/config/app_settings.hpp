#pragma once

#include <mainspring/config.hpp>
#include <mainspring/executor.hpp>
#include "config/setting.hpp"

#include <optional>
#include <string>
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

/// All that a Config says to the core, checked as far as it can be without an App.
struct AppSettings {
  std::optional<Duration> stop_timeout;
  std::optional<Reference> async_executor, scheduler_executor, exception_handler;
  std::vector<ExecutorSettings> executors;
  std::vector<JobSettings> jobs;
};

/// Throws Error.
AppSettings read_app_settings(const Config& config);

}  // namespace mainspring::detail
