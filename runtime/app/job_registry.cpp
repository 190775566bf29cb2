#include "app/job_registry.hpp"

#include "config/job_spec.hpp"

namespace mainspring::detail {
namespace {

bool same(const Trigger& a, const Trigger& b) {
  const auto* custom_a = std::get_if<Trigger::Custom>(&a.rule());
  const auto* custom_b = std::get_if<Trigger::Custom>(&b.rule());
  return custom_a && custom_b ? custom_a->next == custom_b->next : a.text() == b.text();
}

Object::Plan fixed_plan(Schedule schedule) {
  return [held = std::move(schedule)](const Config&) { return held; };
}

std::string_view place_of(const JobSettings& entry, std::string_view key) {
  for (const Setting& setting : entry.settings) {
    if (setting.key == key) return setting.where;
  }
  return {};
}

}  // namespace

std::string no_such_job(std::string_view name, Scheduler& scheduler, std::string_view hint) {
  constexpr std::size_t most_to_compare = 10'000;
  const std::vector<Job> jobs = scheduler.jobs(most_to_compare);
  return no_such("job", name, {std::from_range, jobs | std::views::transform(&Job::name)}, hint);
}

JobRegistry::JobRegistry(Scheduler& scheduler, Executors& executors, Config config,
                         AppSettings settings)
    : scheduler_(scheduler), executors_(executors) {
  rules_ = make_rules(std::move(config), std::move(settings));
}

JobRegistry::Rules JobRegistry::make_rules(Config config, AppSettings settings) const {
  Rules rules{std::move(config), std::move(settings)};
  for (const JobSettings& entry : rules.settings.jobs) {
    if (!entry.ref) rules.overrides.emplace(entry.id.name, entry);
  }
  for (const auto& [name, calendar] : rules.settings.calendars) {
    const auto old = rules_.calendars.find(name);
    const bool unchanged = old != rules_.calendars.end() && *old->second == calendar;
    rules.calendars[name] = unchanged ? old->second : std::make_shared<const Calendar>(calendar);
  }
  return rules;
}

Schedule JobRegistry::overridden(Schedule schedule, const JobSettings& entry) const {
  JobSpec spec =
      override_job_spec({{}, schedule.trigger, schedule.options, schedule.zone}, entry.settings);
  if (entry.trigger && (triggers_complete_ || triggers_.contains(entry.trigger->name)))
    spec.trigger = look_up(triggers_, "trigger", *entry.trigger, "use app.add_trigger");
  if (!entry.enabled) {
    spec.trigger = {};
    spec.options.run_at_start = false;
  }
  return {std::move(spec.trigger), std::move(spec.options), spec.zone};
}

JobPolicy JobRegistry::policy_for(JobOptions options, const Declaration* declaration,
                                  const Rules& rules) const {
  validate(options);
  JobPolicy policy{std::move(options)};
  if (const std::string& name = policy.options.calendar; !name.empty()) {
    auto known = rules.calendars;
    known.insert(calendars_.begin(), calendars_.end());
    policy.calendar = look_up(known, "calendar", {name, {}},
                              "declare it as [calendars.NAME] or with app.add_calendar");
  }
  if (declaration && declaration->serial_route) {
    policy.route = declaration->serial_route(policy.options.executor);
  } else if (!policy.options.executor.empty() || policy.options.hands_off) {
    policy.route = executors_.route(policy.options.executor);
  }
  return policy;
}

JobRegistry::Resolved JobRegistry::resolve(const Declaration& declaration,
                                           const Rules& rules) const {
  Schedule schedule = declaration.plan(rules.config);
  const auto by_name = rules.overrides.find(declaration.name);
  std::string_view where;
  for (const JobSettings* entry :
       {declaration.entry.get(), by_name != rules.overrides.end() ? &by_name->second : nullptr}) {
    if (!entry) continue;
    schedule = overridden(std::move(schedule), *entry);
    where = place_of(*entry, "executor");
    if (where.empty()) where = place_of(*entry, "calendar");
  }
  try {
    return {schedule.trigger, policy_for(std::move(schedule.options), &declaration, rules)};
  } catch (const Error& error) {
    fail_at(where, declaration.name + ": " + error.what(), error.code());
  }
}

void JobRegistry::drop_dead_registrations() {
  std::erase_if(registrations_, [](const auto& named) {
    const Registration& registration = named.second;
    if (registration.declaration.entry) return false;
    const JobState state = registration.job.status().state;
    return state == JobState::cancelled ||
           (state == JobState::finished && registration.declaration.is_one_shot);
  });
  size_at_next_sweep_ = 2 * registrations_.size() + 64;
}

Job JobRegistry::add(Declaration declaration) {
  if (registrations_.size() >= size_at_next_sweep_ && !declaration.entry) drop_dead_registrations();
  Resolved resolved = resolve(declaration, rules_);
  std::string name = declaration.name;
  Job job =
      scheduler_.add(name, resolved.trigger, std::exchange(declaration.body, {}), resolved.policy);
  registrations_.insert_or_assign(std::move(name),
                                  Registration{job, std::move(declaration), std::move(resolved)});
  return job;
}

// Without a registration, which a program with a million jobs would pay for in vain.
Job JobRegistry::add(std::string name, Schedule schedule, JobBody body) {
  if (rules_.overrides.contains(name)) {
    return add({std::move(name), fixed_plan(std::move(schedule)), std::move(body)});
  }
  JobPolicy policy =
      at_place(name, [&] { return policy_for(std::move(schedule.options), nullptr, rules_); });
  if (policy.calendar && rules_.calendars.contains(policy.options.calendar)) {
    return add({.name = std::move(name),
                .plan = fixed_plan({schedule.trigger, policy.options}),
                .body = std::move(body),
                .is_one_shot = is<Trigger::Once>(schedule.trigger)});
  }
  return scheduler_.add(std::move(name), std::move(schedule.trigger), std::move(body),
                        std::move(policy));
}

void JobRegistry::forget(const Job& job) {
  const auto registration = registrations_.find(job.name());
  if (registration != registrations_.end() && scheduler_.is_cancelled(registration->second.job))
    registrations_.erase(registration);
}

// Gives the job that `entry` overrides a registration, or says that there is no such job.
void JobRegistry::check_override(const JobSettings& entry, const ByName<Declaration*>& configured) {
  const std::string& name = entry.id.name;
  if (registrations_.contains(name) || configured.contains(name)) return;
  if (const auto job = scheduler_.find(name)) {
    const Resolved current{job->status().trigger, scheduler_.policy_of(*job)};
    const Declaration declaration{name, fixed_plan({current.trigger, current.policy.options}), {}};
    registrations_.emplace(name, Registration{*job, declaration, current});
    return;
  }
  // An instance's job comes and goes with it, and one that the program has cancelled is no typo.
  const bool was_known = names_checked_ && rules_.overrides.contains(name);
  if (was_known || name.contains('/')) return;
  fail_at(entry.id.where,
          no_such_job(name, scheduler_,
                      "an instance's job is INSTANCE/Class::method; to "
                      "declare a new one, give it `ref` and `method`"),
          ErrorCode::not_found);
}

void JobRegistry::update(Registration& registration, Resolved resolved) {
  const Resolved old = std::exchange(registration.applied, resolved);
  const bool same_trigger = same(old.trigger, resolved.trigger);
  if (same_trigger && old.policy.options == resolved.policy.options &&
      old.policy.calendar == resolved.policy.calendar) {
    return;
  }
  scheduler_.redeclare(registration.job,
                       same_trigger ? std::nullopt : std::optional(resolved.trigger),
                       std::move(resolved.policy));
}

std::vector<std::pair<Object*, Job>> JobRegistry::apply(Config config, AppSettings settings,
                                                        std::vector<Declaration> configured) {
  triggers_complete_ = true;
  Rules rules = make_rules(std::move(config), std::move(settings));
  ByName<Declaration*> wanted;
  for (Declaration& declaration : configured) {
    const auto registration = registrations_.find(declaration.name);
    const bool is_ours =
        registration != registrations_.end() && registration->second.declaration.entry;
    if (!wanted.emplace(declaration.name, &declaration).second ||
        (!is_ours && scheduler_.find(declaration.name))) {
      fail_at(declaration.entry->ref->where,
              "there is already a job named '" + declaration.name + "'", ErrorCode::name_taken);
    }
    static_cast<void>(resolve(declaration, rules));
  }
  drop_dead_registrations();
  for (const auto& [name, entry] : rules.overrides) check_override(entry, wanted);

  std::vector<std::pair<Registration*, Resolved>> updates;
  std::vector<std::string> dropped;
  for (auto& [name, registration] : registrations_) {
    const Declaration* declaration = &registration.declaration;
    if (declaration->entry) {
      const auto again = wanted.find(name);
      if (again == wanted.end() || again->second->target != declaration->target) {
        dropped.push_back(name);
        continue;
      }
      declaration = again->second;
      wanted.erase(again);
    }
    updates.emplace_back(&registration, resolve(*declaration, rules));
  }

  // Nothing below is refused.
  rules_ = std::move(rules);
  names_checked_ = true;
  for (auto& [registration, resolved] : updates) update(*registration, std::move(resolved));
  for (const std::string& name : dropped) registrations_.extract(name).mapped().job.cancel();
  std::vector<std::pair<Object*, Job>> added;
  for (Declaration& declaration : configured) {
    if (!wanted.contains(declaration.name)) continue;
    Object* object = declaration.target.first;
    added.emplace_back(object, add(std::move(declaration)));
  }
  return added;
}

}  // namespace mainspring::detail
