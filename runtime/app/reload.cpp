#include "app/core.hpp"

#include <algorithm>
#include <ranges>

namespace mainspring::detail {

void AppCore::add_error_handler(const std::string& name, const ErrorHandler& handler) {
  const std::lock_guard lock(mutex_);
  add_named(error_handlers_, "an error handler", name, handler);
  const auto& chosen = job_registry_.settings().exception_handler;
  if (chosen && chosen->name == name) tracker_.call_reporter.on_error(handler);
}

void AppCore::reload(Config config) {
  AppSettings settings = read_app_settings(config);
  std::unique_lock lock(mutex_);
  if (phase_ == Phase::stopping)
    throw Error("cannot reload: the App has stopped", ErrorCode::wrong_state);
  const Config old = job_registry_.config();
  const std::vector<Job> added = apply(config, std::move(settings));
  lock.unlock();
  for (const Job& job : added) scheduler_->start_job(job);
  for (const std::string_view part : changes_that_need_a_restart(old, config)) {
    tracker_.reporter.log(LogLevel::warning,
                          "changes to " + std::string(part) + " take effect at the next start");
  }
}

std::vector<Job> AppCore::apply(Config config, AppSettings settings) {
  ErrorHandler handler;
  if (const auto& chosen = settings.exception_handler)
    handler = look_up(error_handlers_, "error handler", *chosen, "use app.add_error_handler");

  std::vector<Declaration> configured;
  ByName<bool> references;
  for (const auto& object : settings.jobs.empty() ? Objects() : objects()) {
    for (std::string& name : object->references(settings)) references[std::move(name)] = true;
    configured.append_range(object->configured_jobs(settings) | std::views::as_rvalue);
  }
  for (const JobSettings& entry : settings.jobs) {
    if (entry.ref) look_up(references, "object", *entry.ref, "add it to the App before the start");
  }

  const auto calls = plan_calls(config, settings);

  std::vector<Job> added;
  for (auto& [object, job] :
       job_registry_.apply(std::move(config), std::move(settings), std::move(configured))) {
    static_cast<ManagedObject*>(object)->own(job);
    added.push_back(std::move(job));
  }
  for (const auto& [endpoint, options] : calls) endpoint->set_options(options);
  tracker_.call_reporter.on_error(handler);
  return added;
}

std::vector<std::pair<Endpoint*, RunOptions>> AppCore::plan_calls(
    const Config& config, const AppSettings& settings) const {
  std::vector<std::pair<Endpoint*, RunOptions>> calls;
  ByName<bool> methods, classes;
  for (const auto& object : objects()) {
    for (const reflect::Method& method : object->type().methods) {
      if (!method.site || !method.annotation("async")) continue;
      calls.emplace_back(&Endpoint::of(method.site(object->address())),
                         call_options(*object, method, config, settings));
      if (!settings.calls.empty())
        methods[std::string(object->type().name) + "::" + std::string(method.name)];
    }
    if (!settings.calls.empty()) classes[std::string(object->type().name)];
  }
  for (const CallSettings& entry : settings.calls) {
    // An instance comes and goes, and so may all the objects of a class.
    const std::string name = entry.id.name.substr(entry.id.name.rfind('/') + 1);
    if (methods.contains(name)) continue;
    const std::string message = no_such("async method", name, names_in(methods));
    if (classes.contains(name.substr(0, name.rfind("::"))) || closest(name, names_in(methods)))
      fail_at(entry.id.where, message, ErrorCode::not_found);
    tracker_.reporter.log(LogLevel::warning, entry.id.where + ": " + message + " so far");
  }
  return calls;
}

}  // namespace mainspring::detail
