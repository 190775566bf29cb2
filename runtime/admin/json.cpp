#include "admin/json.hpp"

#include "admin/job_snapshot.hpp"
#include "admin/url.hpp"
#include "admin/utf8.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace mainspring::detail::admin {
namespace {

// An error can hold a whole document, and a page has up to a thousand of them.
json::value shortened(std::string_view text, std::size_t most = History::max_error_bytes) {
  return to_json(abridge(text, most));
}

json::value error_or_null(std::string_view text) {
  return text.empty() ? json::value() : shortened(text);
}

// The keys that `reschedule` would take to set this trigger.
json::object fields_of(const Trigger::Rule& rule) {
  json::object fields;
  const auto add = [&](std::string_view key, Duration value) {
    if (value != Duration::zero()) fields[key] = format_duration(value);
  };
  if (const auto* cron = std::get_if<Trigger::Cron>(&rule)) {
    fields = {{"cron", to_json(cron->expression.text())},
              {"zone", to_json(cron->zone.name())},
              {"dialect", to_string(cron->expression.dialect())}};
  } else if (const auto* rate = std::get_if<Trigger::FixedRate>(&rule)) {
    add("fixed_rate", rate->period);
    add("initial_delay", rate->initial_delay);
  } else if (const auto* delay = std::get_if<Trigger::FixedDelay>(&rule)) {
    add("fixed_delay", delay->delay);
    add("initial_delay", delay->initial_delay);
  } else if (const auto* once = std::get_if<Trigger::Once>(&rule)) {
    fields["initial_delay"] = format_duration(once->delay);
  } else if (std::holds_alternative<Trigger::Never>(rule)) {
    fields["cron"] = "-";
  }
  return fields;
}

PastRun ended_run(const RunTimes& times, std::optional<RunResult> result, int attempt = 1) {
  return {times.scheduled, times.started, times.finished - times.started, result, attempt};
}

json::value last_run_of(const JobStatus& job) {
  if (!job.last_run) return {};
  json::object run = to_json(ended_run(*job.last_run, job.last_result));
  run.erase("attempt");  // A status does not say.
  return run;
}

}  // namespace

json::value to_json(std::string_view text) { return json::string(valid_utf8(text)); }
json::value to_json(TimePoint time) { return json::string(format_instant(time)); }
json::value to_json(Duration duration) { return std::chrono::duration<double>(duration).count(); }

json::object to_json(const Trigger& trigger) {
  return {{"text", to_json(trigger.text())},
          {"words", to_json(trigger.describe())},
          {"fields", fields_of(trigger.rule())}};
}

json::object to_json(const JobStatus& job) {
  return {{"name", to_json(job.name)},
          {"id", job_id(job.name)},
          {"state", to_string(job.state)},
          {"condition", to_string(condition_of(job))},
          {"running", job.running},
          {"schedule", to_json(job.trigger)},
          {"next_run", to_json(job.next_run)},
          {"last_run", last_run_of(job)},
          {"last_success", to_json(job.last_success)},
          {"last_error", error_or_null(job.last_error)},
          {"total_run_time", to_json(job.total_run_time)},
          {"counts", json::object{{"runs", job.counts.runs},
                                  {"failures", job.counts.failures},
                                  {"timeouts", job.counts.timeouts},
                                  {"skipped", job.counts.skipped},
                                  {"late", job.counts.late}}}};
}

json::object to_json(const PastRun& run) {
  const std::string_view no_result = run.duration ? "interrupted" : "running";
  return {{"scheduled", to_json(run.scheduled)},
          {"started", to_json(run.started)},
          {"duration", to_json(run.duration)},
          {"result", run.result ? to_string(*run.result) : no_result},
          {"attempt", run.attempt}};
}

json::object to_json(const Store::PastRun& run) {
  json::object result = to_json(ended_run(run.times, run.result, run.attempt));
  result["node"] = to_json(run.node);
  return result;
}

json::object to_json(const PastError& error) {
  return {{"message", to_json(error.message)},
          {"latest", to_json(error.latest)},
          {"count", error.count}};
}

json::object to_json(const Health& health) {
  return {{"status", to_string(health.level)},
          {"problem_count", health.problem_count},
          {"problems", to_json(health.problems)}};
}

json::object to_json(const Health::Problem& problem) {
  return {{"level", to_string(problem.level)},
          {"subject", to_json(problem.subject)},
          {"text", shortened(problem.text)}};
}

json::object to_json(const std::pair<std::string, ExecutorStats>& executor) {
  const auto& [name, stats] = executor;
  return {
      {"name", to_json(name)},     {"threads", stats.threads}, {"max_threads", stats.max_threads},
      {"running", stats.running},  {"queued", stats.queued},   {"completed", stats.completed},
      {"rejected", stats.rejected}};
}

json::object to_json(const Store::Node& node) {
  return {{"name", to_json(node.name)},
          {"started", to_json(node.started)},
          {"last_seen", to_json(node.last_seen)},
          {"is_this_node", node.is_this_node}};
}

json::object to_json(const Store::FailedCall& call) {
  // The id is text because JavaScript rounds large numbers.
  return {{"id", std::to_string(call.id)},
          {"method", to_json(call.method)},
          {"arguments", shortened(call.arguments, 4000)},
          {"stored", to_json(call.stored)},
          {"failed", to_json(call.failed)},
          {"attempts", call.attempts},
          {"error", shortened(call.error)}};
}

json::object to_json(const FormError& error) {
  json::object result{{"error", to_json(error.what())}};
  if (!error.field.empty()) result["field"] = to_json(error.field);
  if (error.range) {
    result["offset"] = error.range->offset;
    result["length"] = error.range->length;
  }
  return result;
}

Response json_response(const json::object& body, Status status) {
  return {status, "application/json", json::serialize(body) + "\n"};
}

Response error_response(Status status, std::string_view message, Headers headers) {
  Response response = json_response({{"error", to_json(message)}}, status);
  response.headers = std::move(headers);
  return response;
}

std::vector<Setting> read_fields(std::string_view body) {
  boost::system::error_code error;
  const json::value parsed = json::parse(without_byte_order_mark(body), error);
  if (!parsed.is_object()) {
    throw FormError(R"(the body must be a JSON object, such as {"fixed_rate": "5min"})" +
                    (error ? ": " + error.message() : ""));
  }
  std::vector<Setting> fields;
  for (const auto& member : parsed.get_object()) {
    const std::string key(member.key());
    if (member.value().is_null()) continue;
    const json::string* text = member.value().if_string();
    if (!text) throw FormError(quote(key) + R"( must be a string, such as "5min")", key);
    fields.push_back({key, std::string(*text)});
  }
  return fields;
}

}  // namespace mainspring::detail::admin
