#include <mainspring/app.hpp>

#include "app/core.hpp"

#include <algorithm>

namespace mainspring {
namespace {

using Purpose = detail::Executors::Purpose;

std::shared_ptr<Clock> require(std::shared_ptr<Clock> clock) {
  if (!clock) throw Error("an App needs a clock, not a null pointer");
  return clock;
}

}  // namespace

void Health::add(Problem problem) {
  level = std::max(level, problem.level);
  if (++problem_count <= max_problems) problems.push_back(std::move(problem));
}

std::string_view to_string(Health::Level level) noexcept {
  return level == Health::Level::up ? "up" : level == Health::Level::down ? "down" : "degraded";
}

App::App(Config config) : App(system_clock(), std::move(config)) {}

App::App(Clock& clock, Config config)
    : App(std::shared_ptr<Clock>(std::shared_ptr<void>(), &clock), std::move(config)) {}

App::App(std::shared_ptr<Clock> clock, Config config)
    : core_(std::make_unique<detail::AppCore>(*this, require(std::move(clock)), config,
                                              detail::read_app_settings(config))) {}

App::~App() {
  // A forked child must touch nothing: the threads, locks and connections are the parent's.
  if (!core_->services().tracker.is_forked()) {
    if (core_->shut_down()) return;
    log(LogLevel::error,
        "an App was destroyed by its own work, so its objects are never destroyed");
  }
  static_cast<void>(core_.release());  // NOLINT(bugprone-unused-return-value)
}

detail::AppCore& App::core() const {
  core_->services().tracker.require_own_process();
  return *core_;
}

std::shared_ptr<void> detail::own(void* object, void (*destroy)(void*)) {
  return {object, destroy};
}

void App::adopt(const detail::AnyObject& object, const std::shared_ptr<void>& owner,
                const Instance* instance) {
  core().adopt(object, owner, instance ? *instance : Instance{});
}
void App::remove_object(const void* identity) { core().remove(identity); }
void App::remove(std::string_view instance) { core().remove(instance); }
void App::use(std::shared_ptr<PostProcessor> processor) { core().use(std::move(processor)); }

void App::around(Interceptor interceptor) { core().around({}, std::move(interceptor)); }

void App::around(std::string attribute, Interceptor interceptor) {
  if (!attribute.contains("::")) {
    throw Error(
        "around needs an attribute of your own with its namespace, such as \"shop::timed\", not '" +
        attribute + "'");
  }
  core().around(std::move(attribute), std::move(interceptor));
}

Job App::schedule(std::string name, Trigger trigger, JobBody body, JobOptions options) {
  if (!body) throw Error("the job '" + name + "' has no body");
  Job job = core().locked([&] {
    return core().services().job_registry.add(
        std::move(name), {std::move(trigger), std::move(options)}, std::move(body));
  });
  try {
    core().services().scheduler.start_job(job);
  } catch (...) {
    job.cancel();
    throw;
  }
  return job;
}

std::optional<Job> App::find_job(std::string_view name) const {
  return core().services().scheduler.find(name);
}

Job App::job(std::string_view name) const {
  if (std::optional<Job> found = find_job(name)) return *std::move(found);
  throw Error(detail::no_such_job(name, core().services().scheduler), ErrorCode::not_found);
}

std::vector<Job> App::jobs() const { return core().services().scheduler.jobs(); }
void App::pause_all() { std::ranges::for_each(jobs(), &Job::pause); }
void App::resume_all() { std::ranges::for_each(jobs(), &Job::resume); }
void App::cancel_all() { std::ranges::for_each(jobs(), &Job::cancel); }

void App::add_calendar(std::string name, Calendar calendar) {
  core().locked([&] { core().services().job_registry.add_calendar(name, std::move(calendar)); });
}

void App::add_trigger(std::string name, Trigger trigger) {
  core().locked([&] { core().services().job_registry.add_trigger(name, std::move(trigger)); });
}

const CallSite& App::site(std::string_view executor) {
  return core().services().executors.site(executor);
}
void App::add_executor(std::string name, PoolOptions options) {
  core().services().executors.add(std::move(name), std::move(options));
}
void App::add_executor(std::string name, std::shared_ptr<Executor> executor) {
  core().services().executors.add(std::move(name), std::move(executor));
}
void App::set_async_executor(std::string name) {
  core().services().executors.set_default(Purpose::calls, std::move(name));
}
void App::set_scheduler_executor(std::string name) {
  core().services().executors.set_default(Purpose::jobs, std::move(name));
}
std::vector<std::pair<std::string, ExecutorStats>> App::executor_stats() const {
  return core().services().executors.stats();
}
void App::carry_context(ContextHook hook) {
  detail::RunEnvironment& environment = *core().services().environment;
  environment.context_hook = hook ? &environment.context_hooks.append(std::move(hook)) : nullptr;
}

void App::on_error(ErrorHandler handler) {
  core().services().tracker.reporter.on_error(std::move(handler));
}
void App::on_log(LogHandler handler) {
  core().services().tracker.reporter.on_log(std::move(handler));
}
void App::on_job_event(JobListener listener) {
  if (!listener) throw Error("on_job_event needs a function");
  core().services().environment->events.job_listeners.append(std::move(listener));
  core().services().environment->is_observed = true;
}

void App::on_run_event(JobListener listener) {
  if (!listener) throw Error("on_run_event needs a function");
  core().services().environment->events.run_listeners.append(std::move(listener));
  core().services().environment->is_observed = true;
}

void App::add_error_handler(std::string name, ErrorHandler handler) {
  core().add_error_handler(name, handler);
}
void App::log(LogLevel level, std::string_view text) const noexcept {
  core_->services().tracker.reporter.log(level, text);
}
Health App::health() const { return core().health(); }

Config App::config() const {
  return core().locked([&] { return core().services().job_registry.config(); });
}
void App::reload() { reload(config().reloaded()); }
void App::reload(Config config) { core().reload(std::move(config)); }

void App::start() { core().start(); }
std::optional<Overrun> App::stop(StopOptions options) { return core().stop(options); }
Future<std::optional<Overrun>> App::async_stop(StopOptions options) {
  return core().async_stop(options);
}
std::stop_token App::stop_token() const noexcept {
  return core_->services().environment->stop.get_token();
}
Clock& App::clock() const noexcept { return core_->services().clock; }

}  // namespace mainspring
