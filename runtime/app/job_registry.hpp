#pragma once

#include <mainspring/post_processor.hpp>
#include "app/executors.hpp"
#include "schedule/scheduler.hpp"

namespace mainspring::detail {

/// What a program says about a job, before the configuration has its say.
struct Declaration {
  std::string name;
  Object::Plan plan;
  JobBody body;
  /// For a serial object's job: the route for an executor's name.
  std::function<std::shared_ptr<Route>(std::string_view executor)> serial_route{};
  /// For a job that the configuration itself declares: its entry, and what it calls.
  std::shared_ptr<const JobSettings> entry{};
  std::pair<Object*, const reflect::Method*> target{};
  /// Once it has finished, no reload can give it another slot.
  bool is_one_shot = false;
};

std::string no_such_job(std::string_view name, Scheduler& scheduler, std::string_view hint = {});

/// Lays the configuration over what the program declares, and adds the result to the scheduler. It
/// remembers the jobs that a reload could change. The App's lock guards it.
class JobRegistry {
 public:
  JobRegistry(Scheduler& scheduler, Executors& executors, Config config, AppSettings settings);

  [[nodiscard]] const Config& config() const noexcept { return rules_.config; }
  [[nodiscard]] const AppSettings& settings() const noexcept { return rules_.settings; }

  void add_calendar(const std::string& name, Calendar calendar) {
    add_named(calendars_, "a calendar", name, std::make_shared<Calendar>(std::move(calendar)));
  }
  void add_trigger(const std::string& name, Trigger trigger) {
    add_named(triggers_, "a trigger", name, std::move(trigger));
  }

  /// The job is not started. These throw Error.
  Job add(Declaration declaration);
  Job add(std::string name, Schedule schedule, JobBody body);
  void forget(const Job& job);
  void clear() noexcept { registrations_.clear(); }

  /// Checks everything, and then applies it. `configured` is all that `settings` declares. Returns
  /// those of them that are new, with their targets, not yet started.
  std::vector<std::pair<Object*, Job>> apply(Config config, AppSettings settings,
                                             std::vector<Declaration> configured);

 private:
  struct Rules {
    Config config;
    AppSettings settings;
    ByName<JobSettings> overrides{};
    ByName<std::shared_ptr<const Calendar>> calendars{};
  };

  struct Resolved {
    Trigger trigger;
    JobPolicy policy;
  };

  struct Registration {
    Job job;
    Declaration declaration;
    Resolved applied;
  };

  [[nodiscard]] Rules make_rules(Config config, AppSettings settings) const;
  [[nodiscard]] Resolved resolve(const Declaration& declaration, const Rules& rules) const;
  [[nodiscard]] Schedule overridden(Schedule schedule, const JobSettings& entry) const;
  [[nodiscard]] JobPolicy policy_for(JobOptions options, const Declaration* declaration,
                                     const Rules& rules) const;
  void check_override(const JobSettings& entry, const ByName<Declaration*>& configured);
  void drop_dead_registrations();
  void update(Registration& registration, Resolved resolved);

  Scheduler& scheduler_;
  Executors& executors_;
  ByName<std::shared_ptr<const Calendar>> calendars_;
  ByName<Trigger> triggers_;
  Rules rules_;
  ByName<Registration> registrations_;
  std::size_t size_at_next_sweep_ = 0;
  /// Until the App starts, a trigger that the configuration names may still be added.
  bool triggers_complete_ = false;
  /// Whether every job that `rules_` overrides has been seen to exist.
  bool names_checked_ = false;
};

}  // namespace mainspring::detail
