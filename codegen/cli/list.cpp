#include "cli/command.hpp"

#include "admin/utf8.hpp"
#include "cli/scan_options.hpp"
#include "config/job_spec.hpp"
#include "config/placeholders.hpp"
#include "jobs/timetable.hpp"

#include <boost/json/serialize.hpp>

#include <format>
#include <memory>
#include <print>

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

void describe(Job& job, const Annotation& annotation, TimePoint now) {
  using detail::trigger_keys;
  std::vector<detail::Setting> settings;
  bool is_known = true;
  bool is_default = false;
  for (const auto& [key, value, key_place, value_place] : annotation.arguments) {
    const auto* text = std::get_if<std::string>(&value);
    job.arguments += std::format("{}{} = {}", job.arguments.empty() ? "" : ", ", key,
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
        std::format(", but for what the calendar '{}' excludes", spec.options.calendar);
  }
  const auto* cron = std::get_if<Trigger::Cron>(&spec.trigger.rule());
  if (cron == nullptr) return;
  job.zone = cron->zone;
  const detail::Timetable timetable(spec.trigger, spec.options, nullptr, {});
  for (Duration slot = timetable.first(now.time_since_epoch());
       slot != detail::Slot::none && job.next.size() < runs_shown; slot = timetable.after(slot)) {
    job.next.emplace_back(slot);
  }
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
        if (job.name.empty()) job.name = number == 1 ? title : std::format("{}#{}", title, number);
        describe(job, annotation, now);
        listing.jobs.push_back(std::move(job));
      }
    }
  }
}

void print_words(const Listing& listing) {
  if (listing.jobs.empty() && listing.async_methods.empty()) {
    std::println("No jobs and no async methods.");
  }
  for (const Job& job : listing.jobs) {
    std::println("job {} ({})\n  {}\n  {}", job.name, job.where, job.description, job.arguments);
    for (const TimePoint time : job.next) std::println("  next {}", job.zone.format(time));
  }
  for (const auto& [name, where, executor, is_durable] : listing.async_methods) {
    std::println("async {} ({})\n  {}runs on {}", name, where, is_durable ? "is stored, and " : "",
                 executor.empty() ? "the default executor" : "the executor '" + executor + "'");
  }
}

void print_json(const Listing& listing) {
  using detail::admin::valid_utf8;
  boost::json::array jobs, methods;
  for (const Job& job : listing.jobs) {
    boost::json::array next;
    for (const TimePoint time : job.next) next.emplace_back(format_instant(time));
    jobs.push_back({{"name", valid_utf8(job.name)},
                    {"location", valid_utf8(job.where)},
                    {"arguments", valid_utf8(job.arguments)},
                    {"description", valid_utf8(job.description)},
                    {"next", next}});
  }
  for (const auto& [name, where, executor, is_durable] : listing.async_methods) {
    const auto chosen = executor.empty() ? nullptr : boost::json::value(valid_utf8(executor));
    methods.push_back({{"name", name},
                       {"location", valid_utf8(where)},
                       {"executor", chosen},
                       {"durable", is_durable}});
  }
  std::println("{}", serialize(boost::json::object{{"jobs", jobs}, {"async", methods}}));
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
