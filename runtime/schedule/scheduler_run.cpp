#include "schedule/scheduler.hpp"

#include "execute/route.hpp"
#include "execute/this_thread.hpp"

#include <algorithm>

namespace mainspring::detail {
namespace {

using namespace std::chrono_literals;
using Kind = JobEvent::Kind;

std::exception_ptr error_of(Future<void>& complete) noexcept {
  try {
    complete.get();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

bool can_start(const JobRecord& job, const ExtraRun& extra, Duration now) {
  if (extra.due > now) return false;
  if (extra.kind == ExtraRun::Kind::ask_trigger) return true;
  return job.active_runs < job.policy().options.max_concurrent &&
         !(job.paused && extra.kind == ExtraRun::Kind::retry);
}

}  // namespace

void Scheduler::serve(Lock& lock, const Entry& entry, Duration& now) noexcept {
  if (!is_live(entry)) return;
  if (tracker_->admission == WorkTracker::Admission::none) [[unlikely]] {
    return refuse(lock, entry, Refusal::shut_down);
  }
  JobRecord& job = jobs_[entry.job];
  const Pin pin(*this, lock, job);
  // `now` is from the end of this thread's last run, which may be before the entry was due.
  if (now + (entry.extra ? Duration::zero() : from_uptime(job)) < entry.due) now = clock_->uptime();
  ActiveRun* run =
      entry.extra ? take_extra(lock, job, now) : take_slot(lock, job, entry.due - job.slot, now);
  if (!run) return;

  if (events_.has_listeners() || run->lateness > late_after) [[unlikely]] {
    announce_start(lock, *run);
  }
  lock.unlock();
  std::exception_ptr error;
  try {
    const Scoped as_job(this_thread.job, &job);
    Future<void> result = job.body(run->run);
    if (result.valid() && !result.ready()) [[unlikely]] {
      finish_later(lock, *run, std::move(result));
      now = clock_->uptime();
      return;
    }
    if (FutureAccess::state(result)) error = error_of(result);
  } catch (...) {
    error = std::current_exception();
  }
  now = clock_->uptime();
  lock.lock();
  finish(lock, *run, error, now);
}

void Scheduler::finish_later(Lock& lock, ActiveRun& run, Future<void> result) {
  lock.lock();
  run.thread = {};
  lock.unlock();
  tracker_->in_flight.enter();
  FutureAccess::when_ready(std::move(result), [self = shared_from_this(), &run](Future<void> done) {
    {
      const Scoped inside(this_thread.route, self->default_route_.get());
      const std::exception_ptr error = error_of(done);
      const Duration now = self->clock_->uptime();
      Lock relocked(self->lock_);
      const Pin pin(*self, relocked, *run.job);
      run.thread = std::this_thread::get_id();
      self->finish(relocked, run, error, now);
      self->hand_over(relocked);
    }
    self->tracker_->in_flight.leave();
  });
}

// Moves the job on from its due slot, and says what becomes of that.
Timetable::Decision Scheduler::pass_slot(JobRecord& job, Duration jitter, Duration now) {
  const Duration slot = job.slot;
  const Duration shift = from_uptime(job) - jitter;
  const bool can_overlap = job.policy().options.max_concurrent > 1;
  const Timetable::Decision decision = timetable(job).decide(
      slot, std::max(slot, now + shift), can_overlap ? Duration::min() : job.busy_until + shift);
  job.slot = decision.next;
  job.awaits_runs = decision.next == Slot::none && Timetable::follows_runs(job.trigger);
  if (job.awaits_runs && job.on_wall_clock) {
    const TimePoint wall_now(now + wall_offset_);
    job.need_details().last_slot = {TimePoint(slot), wall_now, wall_now};
  }
  return decision;
}

ActiveRun* Scheduler::take_slot(Lock& lock, JobRecord& job, Duration jitter, Duration now) {
  job.armed = false;
  // If a requested run has taken the place, its end arms the slot again.
  if (places_taken(job) >= job.policy().options.max_concurrent) return nullptr;
  const Duration slot = job.slot;
  const Duration offset = to_wall(job);
  const Timetable::Decision decision = pass_slot(job, jitter, now);

  ActiveRun* run = nullptr;
  if (decision.run != Slot::none) {
    run = &activate(job, now);
    run->run.scheduled_time = TimePoint(decision.run + offset);
    run->run.missed = decision.skipped;
    run->lateness = std::max(0ns, now + from_uptime(job) - jitter - slot);
  }
  if (decision.skipped != 0) [[unlikely]] {
    skip(lock, job, TimePoint(slot + offset), decision.skipped, decision.reason);
  }
  if (!run || job.details) rearm(lock, job, now);
  return run;
}

ActiveRun* Scheduler::take_extra(Lock& lock, JobRecord& job, Duration now) {
  std::vector<ExtraRun>& extras = job.need_details().extra_runs;
  const auto found =
      std::ranges::find_if(extras, [&](const ExtraRun& e) { return can_start(job, e, now); });
  if (found == extras.end()) return nullptr;  // The end of a run, or of a pause, looks again.
  ExtraRun extra = std::move(*found);
  extras.erase(found);
  if (extra.kind == ExtraRun::Kind::ask_trigger) {
    rearm(lock, job, now);
    return nullptr;
  }
  const std::optional<Duration> lateness = extra.admit ? extra.admit() : 0ns;
  if (!lateness) {
    lock.unlock();
    std::exchange(extra.done, nullptr)({});
    lock.lock();
    rearm(lock, job, now);
    return nullptr;
  }

  ActiveRun& run = activate(job, now, std::move(extra.stop));
  extra.run.stop = std::move(run.run.stop);
  run.run = std::move(extra.run);
  run.done = std::move(extra.done);
  run.lateness = *lateness;
  rearm(lock, job, now);
  return &run;
}

ActiveRun& Scheduler::activate(JobRecord& job, Duration now, std::stop_source stop) {
  ActiveRun& run = runs_.begin(job);
  run.started = now;
  run.timed_out = false;
  run.thread = std::this_thread::get_id();
  run.run.attempt = 1;
  run.run.fencing_token = 0;

  if (job.body.takes_run()) {
    const bool is_own = !stop.stop_possible();
    run.stop =
        is_own ? std::exchange(job.stop, std::stop_source(std::nostopstate)) : std::move(stop);
    // A fresh source has no callbacks, so it can be stopped under the lock.
    if (!run.stop.stop_possible() || phase_ == Phase::stopped) run.stop = std::stop_source();
    if (phase_ == Phase::stopped) run.stop.request_stop();
    run.run.stop = run.stop.get_token();
  }
  if (const auto& timeout = job.policy().options.timeout) {
    runs_.set_deadline(run, now + *timeout);
    wake_at(run.deadline);
  }
  return run;
}

JobEvent Scheduler::event_of(const ActiveRun& run, Kind kind, Duration now) const {
  return {.kind = kind,
          .job = run.job->name,
          .time = TimePoint(now + wall_offset_),
          .scheduled_time = run.run.scheduled_time,
          .attempt = run.run.attempt,
          .lateness = run.lateness,
          .duration = now - run.started};
}

void Scheduler::announce_start(Lock& lock, const ActiveRun& run) {
  const bool is_late = run.lateness > late_after;
  if (is_late) ++run.job->need_details().counts.late;
  JobEvent event = event_of(run, Kind::late, run.started);
  const Unlocked unlocked(lock);
  if (is_late) events_.publish(event);
  event.kind = Kind::started;
  events_.publish(event);
}

void Scheduler::finish(Lock& lock, ActiveRun& run, const std::exception_ptr& error,
                       Duration now) noexcept {
  JobRecord& job = *run.job;
  const RunResult result = error           ? RunResult::failed
                           : run.timed_out ? RunResult::timed_out
                                           : RunResult::succeeded;
  if (result != RunResult::succeeded) [[unlikely]] {
    if (job.runs != 0 && job.last_result == RunResult::succeeded) {
      job.need_details().last_success = job.last.finished;
    }
  }
  runs_.clear_deadline(run);
  ++job.runs;
  job.total_run_time += now - run.started;
  job.last = {run.run.scheduled_time, TimePoint(run.started + wall_offset_),
              TimePoint(now + wall_offset_)};
  job.busy_until = now;
  job.last_result = result;
  if (error || run.done || events_.has_listeners()) [[unlikely]] {
    announce_end(lock, run, {result, error}, now);
  }

  if (run.stop.stop_possible()) {
    // After a timeout the source is used up. A delegate's is the delegate's.
    if (!run.timed_out && !job.delegated) job.stop = std::move(run.stop);
    run.stop = std::stop_source(std::nostopstate);
    run.run.stop = {};
  }
  runs_.end(run);
  job.cancelled ? release_if_ended(lock, job) : rearm(lock, job, now);
}

// The run keeps its place meanwhile, so that listeners hear of one job's runs in order.
void Scheduler::announce_end(Lock& lock, ActiveRun& run, const RunOutcome& outcome, Duration now) {
  JobRecord& job = *run.job;
  JobEvent event = event_of(run, outcome.error ? Kind::failed : Kind::finished, now);
  event.error = outcome.error;
  if (outcome.error) {
    lock.unlock();
    std::string message = message_of(outcome.error);
    lock.lock();
    ++job.need_details().counts.failures;
    job.details->last_error = std::move(message);
  }
  {
    const Unlocked unlocked(lock);
    events_.publish(event);
    if (run.done) std::exchange(run.done, nullptr)(outcome);
  }

  const bool retries = outcome.error && run.run.attempt <= job.policy().options.retries;
  if (!retries || job.cancelled || job.delegated) return;
  if (phase_ == Phase::stopped) {
    return skip(lock, job, run.run.scheduled_time, 1, SkipReason::stopped);
  }
  const Duration due = now + timetable(job).retry_delay(run.run.attempt);
  job.details->extra_runs.push_back({.kind = ExtraRun::Kind::retry,
                                     .due = due,
                                     .run = {.scheduled_time = run.run.scheduled_time,
                                             .attempt = run.run.attempt + 1,
                                             .missed = run.run.missed}});
  if (due > now) arm_extra(job, due, now);
}

void Scheduler::rearm(Lock& lock, JobRecord& job, Duration now) {
  if (job.awaits_runs) plan_after_runs(lock, job, now);
  arm(job);
  if (!job.details || job.details->extra_runs.empty()) return;
  now = clock_->uptime();  // A run may have been asked for since.
  const auto waits = [&](const ExtraRun& extra) { return can_start(job, extra, now); };
  if (std::ranges::any_of(job.details->extra_runs, waits)) arm_extra(job, now, now);
}

void Scheduler::plan_after_runs(Lock& lock, JobRecord& job, Duration now) {
  if (job.cancelled || (places_taken(job) != 0 && !job.policy().options.hands_off)) return;
  if (job.on_wall_clock) return ask_trigger(lock, job, now);
  job.awaits_runs = false;
  job.slot = timetable(job).after_run(now);
}

void Scheduler::ask_trigger(Lock& lock, JobRecord& job, Duration now) {
  if (job.asking || job.paused || !accepts_changes(job)) return;
  JobDetails& details = job.need_details();
  const auto is_ask = [](const ExtraRun& e) { return e.kind == ExtraRun::Kind::ask_trigger; };
  std::erase_if(details.extra_runs, is_ask);
  TriggerContext context{.now = TimePoint(now + wall_offset_), .last = details.last_slot};
  if (context.last && context.last->scheduled == job.last.scheduled) context.last = job.last;

  const Pin pin(*this, lock, job);
  const std::uint32_t generation = job.slot_generation;
  std::optional<TimePoint> next;
  bool answered = false;
  job.asking = true;
  details.asker = std::this_thread::get_id();
  {
    Trigger trigger = job.trigger;
    const Unlocked unlocked(lock);
    tracker_->reporter.guard(job.name + "'s trigger", [&] {
      next = ask_custom_trigger(std::exchange(trigger, {}), context);
      answered = true;
    });
  }
  job.asking = false;
  details.asker = {};
  if (job.cancelled) return release_if_ended(lock, job);
  if (generation != job.slot_generation) return rearm(lock, job, clock_->uptime());

  if (!answered) {
    details.trigger_backoff = longer_trigger_backoff(details.trigger_backoff);
    const Duration due = now + details.trigger_backoff;
    details.extra_runs.push_back({.kind = ExtraRun::Kind::ask_trigger, .due = due});
    return arm_extra(job, due, now);
  }
  details.trigger_backoff = {};
  job.awaits_runs = false;
  const Duration slot = next ? std::max(*next, TimePoint()).time_since_epoch() : Slot::none;
  job.slot = timetable(job).has_ended(slot) ? Slot::none : slot;
  arm(job);
}

void Scheduler::refuse(Lock& lock, const Entry& entry, Refusal reason) noexcept {
  if (!is_live(entry)) return;
  JobRecord& job = jobs_[entry.job];
  const Pin pin(*this, lock, job);
  const Duration now = clock_->uptime();
  const SkipReason why = reason == Refusal::shut_down ? SkipReason::stopped : SkipReason::rejected;
  if (entry.extra) {
    drop_extras(lock, job, why, [&](const ExtraRun& extra) { return can_start(job, extra, now); });
  } else {
    job.armed = false;
    const TimePoint slot(job.slot + to_wall(job));
    const Timetable::Decision decision = pass_slot(job, entry.due - job.slot, now);
    skip(lock, job, slot, decision.skipped + (decision.run == Slot::none ? 0 : 1), why);
  }
  rearm(lock, job, now);
}

void Scheduler::skip(Lock& lock, JobRecord& job, TimePoint slot, std::int64_t count,
                     SkipReason reason) {
  job.need_details().counts.skipped += static_cast<std::uint64_t>(count);
  const Unlocked unlocked(lock);
  events_.publish({.kind = Kind::skipped,
                   .job = job.name,
                   .time = clock_->now(),
                   .scheduled_time = slot,
                   .skipped = count,
                   .reason = reason});
}

void Scheduler::drop_extras(Lock& lock, JobRecord& job, std::optional<SkipReason> reason,
                            const std::function<bool(const ExtraRun&)>& chosen) {
  while (job.details) {
    std::vector<ExtraRun>& extras = job.details->extra_runs;
    const auto found = std::ranges::find_if(extras, chosen);
    if (found == extras.end()) return;
    ExtraRun extra = std::move(*found);
    extras.erase(found);
    if (extra.done) {  // Its delegate will run it elsewhere or later.
      const Unlocked unlocked(lock);
      std::exchange(extra.done, nullptr)({});
    } else if (reason && extra.kind != ExtraRun::Kind::ask_trigger) {
      skip(lock, job, extra.run.scheduled_time, 1, *reason);
    }
  }
}

}  // namespace mainspring::detail
