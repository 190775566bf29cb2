#include "config/app_settings.hpp"

#include "base/text.hpp"
#include "config/calendar_settings.hpp"
#include "config/document.hpp"
#include "config/job_spec.hpp"
#include "config/placeholders.hpp"
#include "config/run_options.hpp"
#include "time/duration.hpp"

#include <array>
#include <format>

namespace mainspring::detail {
namespace {

enum class ExecutorKind { pool, thread_per_task, inline_executor };

constexpr std::array<std::string_view, 3> kind_names{"pool", "thread_per_task", "inline"};
constexpr std::array<std::string_view, 5> rejection_names{"wait", "abort", "caller_runs", "discard",
                                                          "discard_oldest"};
constexpr std::array<std::string_view, 6> job_duration_keys{
    "fixed_rate", "fixed_delay", "initial_delay", "timeout", "backoff", "jitter"};

// A bare number could be seconds or milliseconds, so it is taken only where Spring has fixed that.
void require_unit(const Setting& setting) {
  if (!is_bare_number(setting.value)) return;
  throw Error(std::format(R"({0} needs a unit, as in "{1}s" or "{1}ms")", setting.key,
                          trim(to_text(setting.value))));
}

bool is_job_duration(const Setting& setting) {
  return std::ranges::contains(job_duration_keys, job_key(setting.key).value_or(""));
}

// Whether `text` would be filled differently, or not at all, without the configuration's file.
bool comes_from_file(const std::string& text, const Config& config,
                     const Config::Overrides& overrides) try {
  return ConfigAccess::without_file(config).resolve(text, overrides) !=
         config.resolve(text, overrides);
} catch (const Error&) {
  return true;
}

void fill(Table& table, const Config& config) {
  for (Setting& setting : table.settings) {
    const bool is_of_runs = table.section == Section::jobs || table.section == Section::calls;
    if (is_of_runs && !table.spring_units && is_job_duration(setting)) {
      at_place(setting.where, [&] { require_unit(setting); });
    }
    fill_setting(setting, config, {});
  }
}

std::optional<Reference> as_reference(const Setting& setting) {
  const std::string_view name = trim(as_string(setting));
  if (name.empty()) return std::nullopt;
  return Reference{std::string(name), setting.where};
}

Duration as_duration_with_unit(const Setting& setting) {
  require_unit(setting);
  const Duration value = as_duration(setting);
  require_not_negative(setting.key, value);
  return value;
}

void read_app_setting(AppSettings& app, const Setting& setting) {
  if (setting.key == "stop_timeout") app.stop_timeout = as_duration_with_unit(setting);
  if (setting.key == "async_executor") app.async_executor = as_reference(setting);
  if (setting.key == "scheduler_executor") app.scheduler_executor = as_reference(setting);
  if (setting.key == "exception_handler") app.exception_handler = as_reference(setting);
}

std::size_t as_size(const Setting& setting) { return static_cast<std::size_t>(as_count(setting)); }

// Spring's "4" or "2-8".
void read_pool_size(PoolOptions& pool, const Setting& setting) {
  const std::string text = to_text(setting.value);
  const std::size_t dash = text.find('-', 1);
  pool.core_size = as_size({setting.key, text.substr(0, dash)});
  pool.max_size =
      dash == text.npos ? pool.core_size : as_size({setting.key, text.substr(dash + 1)});
}

void read_pool_setting(PoolOptions& pool, const Setting& setting, bool spring_units) {
  const std::string& key = setting.key;
  if (key == "pool_size") read_pool_size(pool, setting);
  if (key == "core_size") pool.core_size = as_size(setting);
  if (key == "max_size") pool.max_size = as_size(setting);
  if (key == "thread_name_prefix") pool.thread_name_prefix = as_string(setting);
  if (key == "rejection_policy") {
    pool.rejection_policy = static_cast<Rejection>(as_choice(setting, rejection_names));
  }
  if (key == "queue_capacity") {
    if (!is_bare_number(setting.value) && snake_case(to_text(setting.value)) != "unbounded") {
      throw Error(R"(queue_capacity must be a whole number or "unbounded", not )" +
                  quote(to_text(setting.value)));
    }
    pool.queue_capacity =
        is_bare_number(setting.value) ? std::optional(as_size(setting)) : unbounded;
  }
  if (key == "keep_alive") {
    const bool in_seconds = spring_units && is_bare_number(setting.value);
    pool.keep_alive =
        in_seconds ? std::chrono::seconds(as_count(setting)) : as_duration_with_unit(setting);
  }
}

bool applies_to(ExecutorKind kind, std::string_view key) {
  if (key == "kind" || kind == ExecutorKind::pool) return true;
  return kind == ExecutorKind::thread_per_task && key != "core_size" && key != "pool_size" &&
         key != "keep_alive";
}

ExecutorSettings read_executor(const Table& table) {
  const auto has = [&](std::string_view key) {
    return std::ranges::contains(table.settings, key, &Setting::key);
  };
  ExecutorKind kind = ExecutorKind::pool;
  for (const Setting& setting : table.settings) {
    if (setting.key != "kind") continue;
    kind = static_cast<ExecutorKind>(
        at_place(setting.where, [&] { return as_choice(setting, kind_names); }));
  }
  PoolOptions pool;
  if (kind == ExecutorKind::thread_per_task) pool = PoolOptions::thread_per_task(pool.max_size);
  for (const Setting& setting : table.settings) {
    if (!applies_to(kind, setting.key)) {
      fail_at(setting.where, std::format("{} does not apply to an executor of kind {}", setting.key,
                                         kind_names[static_cast<std::size_t>(kind)]));
    }
    at_place(setting.where, [&] { read_pool_setting(pool, setting, table.spring_units); });
  }
  if (kind == ExecutorKind::inline_executor) return {{table.name, table.where}, std::nullopt};
  if (!has("max_size") && !has("pool_size"))
    pool.max_size = std::max(pool.max_size, pool.core_size);
  at_place(table.where + ": executor " + quote(table.name), [&] { validate(pool); });
  return {{table.name, table.where}, std::move(pool)};
}

void check_job(const JobSettings& job) {
  const std::string& where = job.id.where;
  if (job.ref.has_value() != job.method.has_value() || (!job.ref && job.id.name.empty())) {
    fail_at(where, "a new job needs both ref, the object, and method");
  }
  bool has_schedule = false;
  for (const Setting& setting : job.settings) {
    const std::string& key = setting.key;
    if (!std::ranges::contains(trigger_keys, key) || trim(to_text(setting.value)).empty()) continue;
    if (job.trigger) fail_at(setting.where, key + " cannot be combined with trigger; keep one");
    has_schedule = has_schedule || (key != "zone" && key != "dialect");
  }
  if (!job.ref || job.trigger) return check_job_overrides(job.settings);
  if (!has_schedule) {
    fail_at(where,
            "a new job needs one of cron, fixed_rate, fixed_delay, initial_delay or trigger");
  }
  read_job_spec(job.settings);
}

JobSettings read_job(const Table& table) {
  JobSettings job;
  job.id = {table.name, table.where};
  for (const Setting& setting : table.settings) {
    at_place(setting.where, [&] {
      if (setting.key == "ref") job.ref = as_reference(setting);
      if (setting.key == "method") job.method = as_reference(setting);
      if (setting.key == "trigger") job.trigger = as_reference(setting);
      if (setting.key == "enabled") job.enabled = as_bool(setting);
      if (job_key(setting.key)) job.settings.push_back(setting);
    });
  }
  check_job(job);
  return job;
}

}  // namespace

void fill_setting(Setting& setting, const Config& config, const Config::Overrides& overrides) {
  auto* text = std::get_if<std::string>(&setting.value);
  if (text == nullptr || !has_placeholder(*text)) return;
  const std::string written = *text;
  *text = at_place(setting.where, [&] { return config.resolve(written, overrides); });
  setting.where += std::format(": {} = {}", setting.key, quote(written));
  if (is_job_duration(setting) && is_bare_number(setting.value) &&
      comes_from_file(written, config, overrides)) {
    at_place(setting.where, [&] { require_unit(setting); });
  }
}

std::set<std::string_view> changes_that_need_a_restart(const Config& old, const Config& config) {
  const auto texts = [](const Config& of, Section section) {
    std::map<std::string, std::string> by_key;
    for (Table& table : ConfigAccess::tables(of)) {
      if (table.section != section) continue;
      if (section != Section::admin) fill(table, of);
      for (const Setting& setting : table.settings) {
        if (section == Section::app && !setting.key.ends_with("_executor")) continue;
        by_key[table.name + "." + setting.key] = to_text(setting.value);
      }
    }
    return by_key;
  };
  std::set<std::string_view> parts;
  for (const Section section : {Section::app, Section::executors, Section::admin}) {
    if (texts(old, section) != texts(config, section))
      parts.insert(section == Section::admin ? "[admin]" : "executors");
  }
  return parts;
}

AppSettings read_app_settings(const Config& config) {
  AppSettings app;
  for (Table& table : ConfigAccess::tables(config)) {
    // Values are filled where they are used, perhaps with an object's overrides.
    if (table.section == Section::values || table.section == Section::admin) continue;
    if (table.section == Section::beans) {
      app.beans.emplace_back(Reference{table.name, table.where}, as_string(table.settings[0]));
      continue;
    }
    fill(table, config);
    if (table.section == Section::executors) app.executors.push_back(read_executor(table));
    if (table.section == Section::jobs) app.jobs.push_back(read_job(table));
    if (table.section == Section::calls) {
      override_run_options({}, table.settings);
      app.calls.push_back({{table.name, table.where}, table.settings});
    }
    if (table.section == Section::calendars) {
      app.calendars.emplace_back(table.name, read_calendar(table.settings));
    }
    if (table.section != Section::app) continue;
    for (const Setting& setting : table.settings) {
      at_place(setting.where, [&] { read_app_setting(app, setting); });
    }
  }
  return app;
}

std::vector<Setting> read_section(const Config& config, std::string_view section) {
  for (Table& table : ConfigAccess::tables(config)) {
    if (table.section != find_section(section)) continue;
    fill(table, config);
    return std::move(table.settings);
  }
  return {};
}

}  // namespace mainspring::detail
