#include "cli/command.hpp"

#include <mainspring/detail/json.hpp>
#include "cli/scan_options.hpp"
#include "config/job_spec.hpp"
#include "config/placeholders.hpp"

#include <fmt/core.h>

#include <memory>

namespace mainspring::codegen {
namespace {

constexpr std::size_t runs_shown = 3;

struct Job {
  std::string name;
  std::string where;
  /// As in the attribute.
  std::string arguments{};
  std::string description{};
  /// Only cron has runs that do not depend on when the program starts.
  std::vector<TimePoint> next{};
  Zone zone = Zone::utc();
};

struct AsyncMethod {
  std::string name;
  std::string where;
  std::string executor;
  bool is_durable;
};

struct Listing {
  std::vector<Job> jobs;
  std::vector<AsyncMethod> async_methods;
};

std::string text_of(const Annotation& annotation, std::string_view key) {
  const Argument* argument = annotation.find(key);
  return argument != nullptr ? detail::to_text(argument->value) : "";
}

void add_next_runs(Job& job, const detail::JobSpec& spec, TimePoint now) {
  const auto* cron = std::get_if<Trigger::Cron>(&spec.trigger.rule());
  if (cron == nullptr) return;
  job.zone = cron->zone;
  const JobOptions& options = spec.options;
  std::optional<TimePoint> time =
      options.start_at ? std::max(now, *options.start_at - Duration(1)) : now;
  while (job.next.size() < runs_shown && (time = cron->expression.next(*time, cron->zone)) &&
         *time <= options.end_at.value_or(*time)) {
    job.next.push_back(*time);
  }
}

void describe(Job& job, const Annotation& annotation, TimePoint now) {
  constexpr auto trigger_keys = std::to_array<std::string_view>(
      {"cron", "zone", "dialect", "fixed_rate", "fixed_delay", "initial_delay"});
  std::vector<detail::Setting> settings;
  bool is_known = true;
  bool is_default = false;
  for (const auto& [key, value, key_place, value_place] : annotation.arguments) {
    const auto* text = std::get_if<std::string>(&value);
    job.arguments += fmt::format("{}{} = {}", job.arguments.empty() ? "" : ", ", key,
                                 text != nullptr ? '"' + *text + '"' : detail::to_text(value));
    if (text == nullptr) {
      settings.push_back({key, value});
    } else if (auto filled = detail::fill_defaults(*text)) {
      is_default |= contains(trigger_keys, key) && *filled != *text;
      settings.push_back({key, std::move(*filled)});
    } else {
      is_known &= !contains(trigger_keys, key);
    }
  }
  if (!is_known) {
    job.description = "as the configuration says";
    return;
  }
  const detail::JobSpec spec = detail::read_job_spec(settings);
  job.description = spec.trigger.describe();
  if (is_default) job.description += ", unless the configuration says otherwise";
  if (!spec.options.calendar.empty()) {
    job.description +=
        fmt::format(", but for what the calendar '{}' excludes", spec.options.calendar);
  }
  add_next_runs(job, spec, now);
}

void add(Listing& listing, const Table& table, TimePoint now) {
  std::map<std::string_view, int> counts;
  for (const TableMethod& method : table.methods) {
    const std::string title = table.type->name + "::" + method->name;
    for (const Annotation& annotation : method.annotations) {
      if (annotation.name == "async") {
        listing.async_methods.push_back(
            {title, method->place.where(), text_of(annotation, "executor"), method.is_durable()});
      } else if (annotation.name == "scheduled") {
        const int number = ++counts[method->name];
        Job job{text_of(annotation, "name"), annotation.place.where()};
        if (job.name.empty()) job.name = number == 1 ? title : fmt::format("{}#{}", title, number);
        describe(job, annotation, now);
        listing.jobs.push_back(std::move(job));
      }
    }
  }
}

void print_words(const Listing& listing) {
  if (listing.jobs.empty() && listing.async_methods.empty()) {
    fmt::print("No jobs and no async methods.\n");
  }
  for (const Job& job : listing.jobs) {
    fmt::print("job {} ({})\n  {}\n  {}\n", job.name, job.where, job.description, job.arguments);
    for (const TimePoint time : job.next) fmt::print("  next {}\n", job.zone.format(time));
  }
  for (const auto& [name, where, executor, is_durable] : listing.async_methods) {
    fmt::print("async {} ({})\n  {}runs on {}\n", name, where, is_durable ? "is stored, and " : "",
               executor.empty() ? "the default executor" : "the executor '" + executor + "'");
  }
}

void print_json(const Listing& listing) {
  reflect::detail::JsonWriter out;
  out.begin_object();
  out.key("jobs").begin_array();
  for (const Job& job : listing.jobs) {
    out.begin_object();
    out.key("name").string(job.name);
    out.key("location").string(job.where);
    out.key("arguments").string(job.arguments);
    out.key("description").string(job.description);
    out.key("next").begin_array();
    for (const TimePoint time : job.next) out.string(format_instant(time));
    out.end_array();
    out.end_object();
  }
  out.end_array();
  out.key("async").begin_array();
  for (const AsyncMethod& method : listing.async_methods) {
    out.begin_object();
    out.key("name").string(method.name);
    out.key("location").string(method.where);
    method.executor.empty() ? out.key("executor").null()
                            : out.key("executor").string(method.executor);
    out.key("durable").boolean(method.is_durable);
    out.end_object();
  }
  out.end_array();
  out.end_object();
  fmt::print("{}\n", std::move(out).take());
}

struct List {
  std::vector<std::string> inputs;
  std::string after;
  bool json = false;
  ScanOptions scan;

  [[nodiscard]] int run() const {
    const TimePoint now = after.empty() ? std::chrono::system_clock::now() : parse_instant(after);
    Listing listing;
    bool failed = false;
    for (const std::string& input : inputs) {
      Sources sources;
      const auto checked = scan_and_check(scan.request(input), sources);
      failed |= !checked;
      if (!checked) continue;
      for (const Table& table : checked->tables) add(listing, table, now);
    }
    if (failed) return 1;
    json ? print_json(listing) : print_words(listing);
    return 0;
  }
};

}  // namespace

Command list_command() {
  const auto state = std::make_shared<List>();
  Command command{
      "list",
      "Show each job and async method in words, with its next runs",
      {{"FILE", "", "Headers or source files", &state->inputs, true},
       {"--after", "INSTANT", "Such as 2027-03-14T07:00:00Z; by default now", &state->after},
       {"--json", "", "Print JSON", &state->json}},
      [state] { return state->run(); }};
  state->scan.add_to(command);
  return command;
}

}  // namespace mainspring::codegen
