#include "schedule/scheduler.hpp"

#include "execute/route.hpp"

#include <algorithm>

namespace mainspring::detail {

void Scheduler::start_job(const Job& job) {
  Lock lock(lock_);
  job.record_->started = true;
  if (phase_ != Phase::running) return;
  begin_job(lock, *job.record_, read_clocks(lock));
  hand_over(lock);
}

void Scheduler::begin_job(Lock& lock, JobRecord& job, Duration now) {
  if (job.cancelled || !job.started || job.begun) return;
  job.begun = true;
  if (delegate_ && job.policy().options.scope == Scope::cluster) return declare(lock, job);

  const Pin pin(*this, lock, job);
  plan_first_slot(lock, job, now);
  if (!accepts_changes(job)) return;
  if (job.policy().options.run_at_start && job.slot > now + from_uptime(job) && !job.paused) {
    add_requested_run(job, now);
  }
  if (job.details && !job.details->extra_runs.empty()) arm_extra(job, now, now);
}

void Scheduler::declare(Lock& lock, JobRecord& job) {
  const bool is_new = !job.delegated;
  job.delegated = true;
  const bool paused = job.paused;
  const bool pause_is_chosen = is_new && job.pause_is_chosen;
  job.paused = false;
  const std::size_t requested = is_new && job.details ? job.details->extra_runs.size() : 0;
  if (requested != 0) job.details->extra_runs.clear();

  const Trigger trigger = job.trigger;
  const JobPolicy policy = job.policy();
  const std::shared_ptr<Delegate> delegate = delegate_;
  Job pinned = handle(job);
  const Unlocked unlocked(lock);
  const Job declared = std::move(pinned);
  delegate->declare(declared, trigger, policy);
  // What was asked for before the job started.
  if (pause_is_chosen) delegate->set_paused(job.name, paused);
  if (requested != 0) delegate->run_now(job.name);
}

void Scheduler::plan_first_slot(Lock& lock, JobRecord& job, Duration now) {
  disarm(job);
  job.slot = Slot::none;
  job.awaits_runs = false;
  if (std::holds_alternative<Trigger::Custom>(job.trigger.rule())) {
    job.awaits_runs = true;
    return plan_after_runs(lock, job, now);
  }
  const Duration origin = timetable(job).origin(now);
  if (job.details) job.details->origin = origin;
  // A fixed delay that would begin in the middle of a run begins from its end.
  if (Timetable::follows_runs(job.trigger) && places_taken(job) != 0 && origin == now) {
    job.awaits_runs = !job.policy().options.hands_off;
    if (job.awaits_runs) return;
  }
  Duration from = now + from_uptime(job);
  // After a small step back, the slots up to the last one have had their runs.
  if (const Duration last = job.last.scheduled.time_since_epoch();
      job.on_wall_clock && last > from && last - from < clock_correction) {
    from = last;
  }
  job.slot = timetable(job).first(from);
  arm(job);
  if (job.slot != Slot::none || std::holds_alternative<Trigger::Never>(job.trigger.rule())) return;
  const std::string warning = job.name + " will never run: its schedule has no time left";
  const Pin pin(*this, lock, job);
  const Unlocked unlocked(lock);
  tracker_->reporter.log(LogLevel::warning, warning);
}

void Scheduler::apply_new_bounds(Lock& lock, JobRecord& job, Duration now) {
  std::optional<Duration>& origin = job.need_details().origin;
  if (!origin) origin = job.awaits_runs ? now : job.slot;  // It had no bounds to move it.
  // The end of a run looks at the bounds, and so does a slot that is due.
  if (job.awaits_runs || job.slot <= now + from_uptime(job)) return;
  if (job.on_wall_clock) return plan_first_slot(lock, job, now);
  const Duration last_run_end = job.active_runs != 0 ? now : job.busy_until;
  job.slot = timetable(job).first_from(now + Duration(1), *origin, last_run_end);
}

void Scheduler::set_trigger(Lock& lock, JobRecord& job, Trigger& trigger) {
  const Duration now = read_clocks(lock);
  if (job.cancelled) return;
  std::swap(job.trigger, trigger);  // The caller destroys the old one, outside the lock.
  job.on_wall_clock = Timetable::follows_wall_clock(job.trigger);
  if (job.begun && !job.delegated) plan_first_slot(lock, job, now);
}

void Scheduler::redeclare(const Job& handle, std::optional<Trigger> trigger, JobPolicy policy) {
  JobRecord& job = *handle.record_;
  Lock lock(lock_);
  if (!accepts_changes(job)) return;
  const JobOptions before = job.policy().options;
  const bool calendar_changed = job.policy().calendar != policy.calendar;
  std::swap(job.need_details().policy, policy);
  const JobOptions& after = job.policy().options;
  const bool bounds_changed =
      calendar_changed || before.start_at != after.start_at || before.end_at != after.end_at;
  disarm(job);
  ++job.extra_generation;  // Its entries may name the old executor.
  if (trigger) set_trigger(lock, job, *trigger);
  if (!job.begun || job.cancelled) return;
  const Duration now = read_clocks(lock);
  if (bounds_changed && !trigger && !job.delegated) apply_new_bounds(lock, job, now);
  for (const ExtraRun& extra : job.need_details().extra_runs) arm_extra(job, extra.due, now);
  job.delegated ? declare(lock, job) : arm(job);
  hand_over(lock);
}

void Scheduler::set_delegate(std::shared_ptr<Delegate> delegate) {
  const Lock lock(lock_);
  if (phase_ != Phase::created) throw Error("a store must be added before the App starts");
  if (delegate_) throw Error("an App can have only one store");
  delegate_ = std::move(delegate);
}

void Scheduler::launch(const Job& handle, ExtraRun run) {
  JobRecord& job = *handle.record_;
  Lock lock(lock_);
  if (!accepts_changes(job)) {
    lock.unlock();
    return run.done({});
  }
  run.kind = ExtraRun::Kind::delegated;
  const Duration now = run.due = clock_->uptime();
  job.need_details().extra_runs.push_back(std::move(run));
  arm_extra(job, now, now);
  hand_over(lock);
}

void Scheduler::ask_for_delegate(const Job& handle, const std::function<void()>& ask) {
  JobRecord& job = *handle.record_;
  Lock lock(lock_);
  if (!accepts_changes(job)) return;
  job.asking = true;
  job.need_details().asker = std::this_thread::get_id();
  {
    const Unlocked unlocked(lock);
    tracker_->reporter.guard(job.name + "'s trigger", ask);
  }
  job.asking = false;
  job.details->asker = {};
  release_if_ended(lock, job);
}

void Scheduler::connect(std::shared_ptr<Route> default_route) {
  auto alarm = clock_->make_alarm([weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->ring();
  });
  const Lock lock(lock_);
  if (default_route_ || phase_ != Phase::created) return;
  alarm_ = std::move(alarm);
  default_route_ = std::move(default_route);
  batches_default_jobs_ = default_route_->pool() != nullptr;
}

void Scheduler::start() {
  Lock lock(lock_);
  if (phase_ != Phase::created) return;
  phase_ = Phase::running;
  const Duration now = read_clocks(lock);
  for (std::size_t index = 0; index < jobs_.end(); ++index) begin_job(lock, jobs_[index], now);
  hand_over(lock);
  const std::shared_ptr<Delegate> delegate = delegate_;
  lock.unlock();
  if (delegate) delegate->begin();
}

void Scheduler::stop() {
  std::vector<std::stop_source> sources;
  Lock lock(lock_);
  phase_ = Phase::stopped;
  for (DueQueue* queue : {&by_uptime_, &by_wall_clock_}) {
    queue->keep_only([](const Entry&) { return false; });
  }
  runs_.for_each([&](const ActiveRun& run) { sources.push_back(run.stop); });
  const Duration now = clock_->uptime();
  for (std::size_t index = 0; index < jobs_.end(); ++index) {
    JobRecord& job = jobs_[index];
    if (job.stop.stop_possible()) sources.push_back(job.stop);
    if (!job.details || job.cancelled) continue;
    // A run that was asked for is accepted work, and drains. A retry would have to be waited for.
    const Pin pin(*this, lock, job);
    drop_extras(lock, job, SkipReason::stopped, [&](const ExtraRun& extra) {
      return !job.begun || extra.kind == ExtraRun::Kind::retry || extra.due > now;
    });
  }
  lock.unlock();
  for (std::stop_source& source : sources) source.request_stop();
}

void Scheduler::stop_timer() noexcept {
  Lock lock(lock_);
  const auto alarm = std::move(alarm_);
  lock.unlock();
}

void Scheduler::clear() noexcept {
  Lock lock(lock_);
  const auto delegate = std::move(delegate_);
  for (std::size_t index = 0; index < jobs_.end(); ++index) {
    JobRecord& job = jobs_[index];
    if (job.cancelled) continue;
    const Pin pin(*this, lock, job);
    cancel(lock, job);
  }
  // Handles can outlive the App, and so its clock and its executors' contexts.
  const auto clock = std::exchange(clock_, system_clock());
  const auto route = std::move(default_route_);
  lock.unlock();
  events_.forget_listeners();
}

bool Scheduler::accepts_changes(const JobRecord& job) const noexcept {
  return !job.cancelled && phase_ != Phase::stopped;
}

template <class Shared, class Local>
bool Scheduler::change(JobRecord& job, Shared shared, Local local) {
  Lock lock(lock_);
  if (!accepts_changes(job)) return false;
  if (job.delegated) {
    const std::shared_ptr<Delegate> delegate = delegate_;
    lock.unlock();
    shared(*delegate);
    return true;
  }
  const bool changed = local(lock);
  hand_over(lock);
  return changed;
}

bool Scheduler::set_paused(JobRecord& job, bool paused) {
  const auto shared = [&](Delegate& delegate) { delegate.set_paused(job.name, paused); };
  return change(job, shared, [&](Lock& lock) {
    job.pause_is_chosen = true;
    if (paused) {
      job.paused = true;
      disarm(job);
      return true;
    }
    const Duration now = read_clocks(lock);
    if (!job.paused) return true;
    job.paused = false;
    if (!job.begun) return true;
    if (std::holds_alternative<Trigger::Custom>(job.trigger.rule())) {
      job.slot = Slot::none;
      job.awaits_runs = true;
    }
    job.slot = timetable(job).after_pause(job.slot, now + from_uptime(job));
    rearm(lock, job, now);
    return true;
  });
}

void Scheduler::add_requested_run(JobRecord& job, Duration now) {
  job.need_details().extra_runs.push_back(
      {.due = now, .run = {.scheduled_time = TimePoint(now + wall_offset_)}});
}

bool Scheduler::run_now(JobRecord& job) {
  bool has_room = true;
  const auto shared = [&](Delegate& delegate) { has_room = delegate.run_now(job.name); };
  const bool changed = change(job, shared, [&](Lock& lock) {
    const Duration now = read_clocks(lock);
    if (!accepts_changes(job)) return false;
    if (job.need_details().extra_runs.size() >= max_waiting_runs) return false;
    add_requested_run(job, now);
    if (job.begun) arm_extra(job, now, now);
    return true;
  });
  return changed && has_room;
}

bool Scheduler::reschedule(JobRecord& job, Trigger trigger) {
  const auto shared = [&](Delegate& delegate) { delegate.reschedule(job.name, trigger); };
  return change(job, shared, [&](Lock& lock) {
    set_trigger(lock, job, trigger);
    return true;
  });
}

}  // namespace mainspring::detail
