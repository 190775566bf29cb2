#include "admin/api.hpp"

#include "admin/forecast.hpp"
#include "admin/json.hpp"
#include "app/host.hpp"

#include <charconv>
#include <format>
#include <ranges>

namespace mainspring::detail::admin {
namespace {

constexpr std::size_t max_page = 1000;
constexpr std::size_t max_timeline_jobs = 50;
constexpr std::size_t previewed_slots = 5;

/// Calls `action`, and gives an Error that it throws that status.
template <class Action>
auto failing_as(Status status, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw HttpError(status, error.what());
  }
}

// Parameters

/// A misspelt filter must not be taken for no filter.
void allow_parameters(const Call& call, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : call.target.query) {
    if (std::ranges::contains(known, key)) continue;
    throw HttpError(Status::bad_request,
                    "unknown parameter " + quote(key) + suggest_or_list(key, known));
  }
}

std::string_view parameter(const Call& call, std::string_view key) {
  const auto found = call.target.query.find(key);
  return found == call.target.query.end() ? std::string_view() : trim(found->second);
}

std::size_t count_parameter(const Call& call, std::string_view key, std::size_t fallback,
                            std::size_t most) {
  const std::string text(parameter(call, key));
  if (text.empty()) return fallback;
  const auto count = static_cast<std::size_t>(
      failing_as(Status::bad_request, [&] { return as_count({std::string(key), text}); }));
  if (count <= most) return count;
  throw HttpError(Status::bad_request, std::format("{} must be at most {}", key, most));
}

JobQuery read_query(const Call& call, std::size_t default_limit, std::size_t max_limit) {
  allow_parameters(call, {"search", "condition", "offset", "limit"});
  JobQuery query{.search = std::string(parameter(call, "search")),
                 .offset = count_parameter(call, "offset", 0, SIZE_MAX),
                 .limit = count_parameter(call, "limit", default_limit, max_limit)};
  std::string_view conditions = parameter(call, "condition");
  if (!conditions.empty()) query.conditions.reset();
  while (!conditions.empty()) {
    const Setting word{"condition", std::string(take_until(conditions, ','))};
    query.conditions.set(
        failing_as(Status::bad_request, [&] { return as_choice(word, condition_names); }));
  }
  return query;
}

// What is served

std::shared_ptr<const JobSnapshot> snapshot_of(Subject& subject) {
  return subject.snapshot.get([&] { return JobSnapshot(subject.app); });
}

std::shared_ptr<const Health> health_of(Subject& subject) {
  return subject.health.get([&] { return subject.app.health(); });
}

std::shared_ptr<Store> find_store(const App& app) {
  for (const auto& processor : Host(app).processors()) {
    if (auto store = std::dynamic_pointer_cast<Store>(processor)) return store;
  }
  return nullptr;
}

template <class Ask>
auto ask_store(Subject& subject, Ask ask) {
  const auto store = find_store(subject.app);
  if (!store) throw HttpError(Status::not_found, "the App has no store");
  return failing_as(Status::service_unavailable, [&] { return ask(*store); });
}

const std::string& id_in(const Call& call) { return call.target.segments[2]; }

Job job_of(Subject& subject, const Call& call) {
  return failing_as(Status::not_found, [&] { return subject.app.job(id_in(call)); });
}

json::value now(Subject& subject) { return to_json(subject.app.clock().now()); }

// The App

// It needs no token, so it names no job and no error.
Response probe(Subject& subject, const Call&) {
  const Health::Level level = health_of(subject)->level;
  return json_response({{"status", to_string(level)}},
                       level == Health::Level::down ? Status::service_unavailable : Status::ok);
}

Response metrics(Subject& subject, const Call&) {
  return {Status::ok, "text/plain; version=0.0.4; charset=utf-8",
          subject.metrics.render(subject.app, *snapshot_of(subject), subject.recorder->totals(),
                                 *health_of(subject))};
}

Response health(Subject& subject, const Call&) {
  return json_response(to_json(*health_of(subject)));
}

Response executors(Subject& subject, const Call&) {
  return json_response({{"executors", to_json(subject.app.executor_stats())}});
}

Response summary(Subject& subject, const Call&) {
  const auto snapshot = snapshot_of(subject);
  json::object conditions;
  for (std::size_t i = 0; i < condition_names.size(); ++i) {
    conditions[condition_names[i]] = snapshot->counts()[i];
  }
  return json_response({{"now", now(subject)},
                        {"jobs", snapshot->names().size()},
                        {"conditions", std::move(conditions)},
                        {"has_store", find_store(subject.app) != nullptr}});
}

// Jobs

template <class Describe>
Response page_of(Subject& subject, const JobQuery& query, Describe describe) {
  const JobPage page = snapshot_of(subject)->find(query);
  json::array jobs;
  for (const Job& job : page.jobs) jobs.push_back(describe(job));
  return json_response({{"now", now(subject)},
                        {"total", page.total},
                        {"offset", query.offset},
                        {"limit", query.limit},
                        {"jobs", std::move(jobs)}});
}

Response list_jobs(Subject& subject, const Call& call) {
  return page_of(subject, read_query(call, JobQuery().limit, max_page),
                 [](const Job& job) { return to_json(job.status()); });
}

Response timeline(Subject& subject, const Call& call) {
  return page_of(subject, read_query(call, 10, max_timeline_jobs), [&](const Job& job) {
    const JobStatus status = job.status();
    const auto runs = subject.recorder->watch(status).runs;
    const auto coming = status.next_run ? forecast(subject.app, job, status, History::max_runs)
                                        : std::vector<TimePoint>();
    json::object lane = to_json(status);
    lane["runs"] = to_json(runs);
    lane["coming"] = to_json(coming);
    lane["has_earlier"] = status.counts.runs > runs.size();
    lane["has_later"] = coming.size() == History::max_runs;
    return lane;
  });
}

Response show_job(Subject& subject, const Call& call) {
  return json_response(to_json(job_of(subject, call).status()));
}

// A store knows the runs of every node, and of earlier processes. Without its answer, this
// process's own are better than none.
Response job_history(Subject& subject, const Call& call) {
  const Job job = job_of(subject, call);
  const History own = subject.recorder->watch(job.status());
  json::object body{
      {"source", "process"}, {"runs", to_json(own.runs)}, {"errors", to_json(own.errors)}};
  const auto store = find_store(subject.app);
  try {
    const auto runs =
        store ? store->history(job.name(), History::max_runs) : std::vector<Store::PastRun>();
    History shared;
    for (const Store::PastRun& past : std::views::reverse(runs)) {
      if (!past.error.empty()) shared.add_error(past.error, past.times.finished);
    }
    if (!runs.empty()) {
      body = {{"source", "store"}, {"runs", to_json(runs)}, {"errors", to_json(shared.errors)}};
    }
  } catch (const Error& error) {
    body["store_error"] = to_json(error.what());
  }
  return json_response(body);
}

/// Makes a change, logs it, and answers with the job as it then is.
template <class Change>
Response control(Subject& subject, const Job& job, const std::string& action, Change change) {
  if (!failing_as(Status::service_unavailable, [&] { return std::invoke(change, job); })) {
    throw HttpError(Status::conflict,
                    std::format("{} was not {}: {}", quote(job.name()), action,
                                subject.app.stop_token().stop_requested() ? "the App has stopped"
                                : job.status().state == JobState::cancelled
                                    ? "it is cancelled"
                                    : "too many of its runs are waiting"));
  }
  subject.snapshot.invalidate();
  subject.health.invalidate();
  subject.app.log(LogLevel::info, std::format("admin: {} was {}", quote(job.name()), action));
  return json_response(to_json(job.status()));
}

Response pause(Subject& subject, const Call& call) {
  return control(subject, job_of(subject, call), "paused", &Job::pause);
}

Response resume(Subject& subject, const Call& call) {
  return control(subject, job_of(subject, call), "resumed", &Job::resume);
}

Response run(Subject& subject, const Call& call) {
  return control(subject, job_of(subject, call), "asked to run", &Job::run_now);
}

Trigger trigger_in(Subject& subject, const Call& call, const Job& job) {
  return read_trigger_form(read_fields(call.body), job.status().trigger, subject.app.clock().now());
}

Response reschedule(Subject& subject, const Call& call) {
  const Job job = job_of(subject, call);
  const Trigger trigger = trigger_in(subject, call, job);
  return control(subject, job, "rescheduled to " + trigger.text(),
                 [&](const Job& same) { return same.reschedule(trigger); });
}

Response preview(Subject& subject, const Call& call) {
  const Job job = job_of(subject, call);
  JobStatus status = job.status();
  status.trigger = trigger_in(subject, call, job);
  status.next_run.reset();
  return json_response({{"schedule", to_json(status.trigger)},
                        {"next", to_json(forecast(subject.app, job, status, previewed_slots))}});
}

// The store

Response nodes(Subject& subject, const Call&) {
  return json_response({{"nodes", to_json(ask_store(subject, std::mem_fn(&Store::nodes)))}});
}

Response failed_calls(Subject& subject, const Call& call) {
  allow_parameters(call, {"limit"});
  const std::size_t limit = count_parameter(call, "limit", 100, max_page);
  const auto calls = ask_store(subject, [&](Store& store) { return store.failed_calls(limit); });
  return json_response({{"calls", to_json(calls)}});
}

Response settle_call(Subject& subject, const Call& call, std::string_view action,
                     bool (Store::*settle)(std::int64_t)) {
  const std::string_view text = id_in(call);
  std::int64_t id = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), id);
  if (error != std::errc() || end != text.end() ||
      !ask_store(subject, [&](Store& store) { return (store.*settle)(id); })) {
    throw HttpError(Status::not_found, "there is no failed call " + quote(text));
  }
  subject.app.log(LogLevel::info, std::format("admin: the failed call {} was {}", id, action));
  return json_response({{"id", std::to_string(id)}});
}

Response retry_call(Subject& subject, const Call& call) {
  return settle_call(subject, call, "retried", &Store::retry_call);
}

Response discard_call(Subject& subject, const Call& call) {
  return settle_call(subject, call, "discarded", &Store::discard_call);
}

constexpr auto endpoints = std::to_array<Endpoint>({
    {"GET", "health", Lane::probes, probe},
    {"GET", "metrics", Lane::reads, metrics},
    {"GET", "api/health", Lane::reads, health},
    {"GET", "api/summary", Lane::reads, summary},
    {"GET", "api/executors", Lane::reads, executors},
    {"GET", "api/timeline", Lane::reads, timeline},
    {"GET", "api/jobs", Lane::reads, list_jobs},
    {"GET", "api/jobs/*", Lane::reads, show_job},
    {"GET", "api/jobs/*/history", Lane::store, job_history},
    {"POST", "api/jobs/*/preview", Lane::reads, preview},
    {"POST", "api/jobs/*/pause", Lane::controls, pause},
    {"POST", "api/jobs/*/resume", Lane::controls, resume},
    {"POST", "api/jobs/*/run", Lane::controls, run},
    {"POST", "api/jobs/*/reschedule", Lane::controls, reschedule},
    {"GET", "api/nodes", Lane::store, nodes},
    {"GET", "api/failed-calls", Lane::store, failed_calls},
    {"POST", "api/failed-calls/*/retry", Lane::controls, retry_call},
    {"POST", "api/failed-calls/*/discard", Lane::controls, discard_call},
});

bool matches(std::string_view path, const Target& target) {
  for (const std::string& segment : target.segments) {
    const std::string_view wanted = take_until(path, '/');
    if (wanted.empty() || (wanted != "*" && wanted != segment)) return false;
  }
  return path.empty();
}

}  // namespace

const Endpoint& find_endpoint(std::string_view method, const Target& target) {
  const auto found = std::ranges::find_if(
      endpoints, [&](const Endpoint& endpoint) { return matches(endpoint.path, target); });
  if (found == endpoints.end()) {
    const bool names_job = target.segments.size() > 3 && target.segments[1] == "jobs";
    throw HttpError(Status::not_found,
                    std::format("there is no such path{}",
                                names_job ? "; in a job's name, write '/' as %2F" : ""));
  }
  if (found->method != method) {
    throw HttpError(Status::method_not_allowed, std::format("use {} here", found->method),
                    {{"Allow", found->method}});
  }
  return *found;
}

Response serve(const Endpoint& endpoint, Subject& subject, const Call& call) {
  try {
    return endpoint.serve(subject, call);
  } catch (const FormError& error) {
    return json_response(to_json(error), Status::bad_request);
  } catch (const HttpError& error) {
    return error.response();
  } catch (...) {
    return error_response(Status::internal_server_error, message_of(std::current_exception()));
  }
}

}  // namespace mainspring::detail::admin
