#include "app/core.hpp"

#include <algorithm>

namespace mainspring::detail {

void AppCore::add_error_handler(std::string name, ErrorHandler handler) {
  const std::lock_guard lock(mutex_);
  if (error_handlers_.contains(name)) {
    throw Error("there is already an error handler named '" + name + "'", ErrorCode::name_taken);
  }
  if (const auto& chosen = job_registry_.settings().exception_handler;
      chosen && chosen->name == name) {
    tracker_.give_call_errors_to(handler);
  }
  error_handlers_.emplace(std::move(name), std::move(handler));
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
  if (const auto& chosen = settings.exception_handler) {
    const auto found = error_handlers_.find(chosen->name);
    if (found == error_handlers_.end()) {
      fail_at(chosen->where,
              no_such("error handler", chosen->name, names_in(error_handlers_),
                      "use app.add_error_handler"),
              ErrorCode::not_found);
    }
    handler = found->second;
  }

  std::vector<Declaration> configured;
  ByName<bool> references;
  for (const auto& object : settings.jobs.empty() ? Objects() : objects()) {
    for (std::string& name : object->references(settings)) references[std::move(name)] = true;
    std::ranges::move(object->configured_jobs(settings), std::back_inserter(configured));
  }
  for (const JobSettings& entry : settings.jobs) {
    if (!entry.ref || references.contains(entry.ref->name)) continue;
    fail_at(entry.ref->where,
            no_such("object", entry.ref->name, names_in(references),
                    "add it to the App before the start"),
            ErrorCode::not_found);
  }

  const auto calls = plan_calls(config, settings);

  std::vector<Job> added;
  for (auto& [object, job] :
       job_registry_.apply(std::move(config), std::move(settings), std::move(configured))) {
    static_cast<ManagedObject*>(object)->own(job);
    added.push_back(std::move(job));
  }
  for (const auto& [endpoint, options] : calls) endpoint->set_options(options);
  tracker_.give_call_errors_to(handler);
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
