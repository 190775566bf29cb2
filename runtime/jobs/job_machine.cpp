#include "jobs/job_machine.hpp"

#include <algorithm>

namespace mainspring::detail {

[[gnu::always_inline]] void JobMachine::plan_first_slot() {
  Duration from = own_now();
  // After a small step back of the wall clock, the slots up to the last one have had their runs.
  if (const Duration ahead = job_.planned - now_.wall();
      follows_wall_clock(rules_.trigger) && ahead > Duration::zero() && ahead < clock_correction) {
    from += ahead;
  }
  job_.planned = TimePoint(from + to_wall_);
  const Duration origin = timetable().origin(from);
  // A fixed delay that would begin in the middle of a run begins from its end.
  job_.awaits_runs = is<Trigger::Custom>(rules_.trigger) ||
                     (is<Trigger::FixedDelay>(rules_.trigger) && origin == from &&
                      concurrency() != 0 && !rules_.options.hands_off);
  job_.slot = job_.awaits_runs ? Slot::none : timetable().first_from(from, origin, Duration::min());
  if (job_.rare || timetable().has_bounds()) job_.need_rare().origin = origin;
  if (timetable().next_run(job_.slot) != Slot::none) return;
  job_.slot = Slot::none;
  if (!job_.awaits_runs && !is<Trigger::Never>(rules_.trigger)) effects_.emplace_back(NoTimeLeft{});
}

void JobMachine::rejoin() {
  // A job with one slot is meant to have finished.
  if (has_finished() && (job_.runs == 0 || !is<Trigger::Once>(rules_.trigger)) &&
      !is<Trigger::Custom>(rules_.trigger))
    effects_.emplace_back(NoTimeLeft{});
}

void JobMachine::apply_new_bounds() {
  std::optional<Duration>& origin = job_.need_rare().origin;
  if (!origin) origin = job_.awaits_runs ? own_now() : job_.slot;  // It had no bounds to move it.
  // The end of a run looks at the bounds, and so does a slot that is due.
  if (job_.awaits_runs || job_.slot <= own_now()) return;
  if (follows_wall_clock(rules_.trigger)) return plan_first_slot();
  job_.planned = now_.wall();
  job_.slot = timetable().first_from(now_.steady + Duration(1), *origin,
                                     concurrency() != 0 ? now_.steady : job_.busy_until);
}

void JobMachine::start_over() {
  job_.planned = now_.wall();
  if (job_.rare) job_.rare->last_slot.reset();
  plan_first_slot();
}

void JobMachine::follow_step(Duration step) {
  const bool awaits_start = job_.runs == 0 && job_.running == 0 && rules_.options.start_at;
  if (follows_wall_clock(rules_.trigger) ? -step >= clock_correction : awaits_start) {
    start_over();
  }
}

void JobMachine::answer(std::optional<TimePoint> slot) {
  job_.awaits_runs = false;
  job_.planned = now_.wall();
  job_.slot = slot ? std::max(*slot, TimePoint()).time_since_epoch() : Slot::none;
  if (timetable().has_ended(job_.slot)) job_.slot = Slot::none;
}

[[gnu::always_inline]] void JobMachine::set_paused(bool paused) {
  if (std::exchange(job_.paused, paused) == paused || paused) return;
  if (is<Trigger::Custom>(rules_.trigger)) return plan_first_slot();
  job_.slot = timetable().after_pause(job_.slot, own_now());
}

bool JobMachine::run_now() {
  std::vector<Attempt>& waiting = job_.need_rare().waiting;
  if (waiting.size() >= max_waiting_runs) return false;
  waiting.push_back({.slot = now_.wall(), .due = now_.steady, .requested = true});
  return true;
}

void JobMachine::run_at_start() {
  if (job_.running == 0 && !job_.has_waiting() && timetable().next_run(job_.slot) > own_now() &&
      !job_.paused)
    run_now();
}

void JobMachine::stop(bool drain) {
  job_.slot = Slot::none;
  job_.awaits_runs = false;
  if (!job_.rare) return;
  std::erase_if(job_.rare->waiting, [&](const Attempt& attempt) {
    if (attempt.requested && drain) return false;
    skip({attempt.slot, 1, SkipReason::stopped});
    return true;
  });
}

[[gnu::always_inline]] bool JobMachine::begin(Attempt& attempt) {
  Skipped skipped{};
  const bool is_due = take_due(attempt, skipped);
  if (skipped.count != 0) [[unlikely]]
    skip(skipped);
  if (is_due) ++job_.running;
  plan_after_runs(now_.steady);
  return is_due;
}

void JobMachine::refuse(SkipReason reason) {
  Skipped skipped{};
  if (Attempt refused; take_due(refused, skipped))
    skipped = {skipped.slot, skipped.count + 1, reason};
  if (skipped.count != 0) skip(skipped);
  plan_after_runs(now_.steady);
}

[[gnu::always_inline]] bool JobMachine::take_due(Attempt& attempt, Skipped& skipped) {
  const Due due = next_due();
  if (due.time > now_.steady) return false;
  if (!due.attempt) [[likely]]
    return pass_slot(attempt, skipped);
  attempt = *due.attempt;
  std::vector<Attempt>& waiting = job_.rare->waiting;
  waiting.erase(waiting.begin() + (due.attempt - waiting.data()));
  skipped.slot = attempt.slot;
  return true;
}

[[gnu::always_inline]] bool JobMachine::pass_slot(Attempt& attempt, Skipped& skipped) {
  const Duration slot = job_.slot;
  const Duration shift = to_own() - jitter();
  // A store's clock can go back, and leave the last run's end in the future.
  const bool was_busy = rules_.options.max_concurrent == 1 && job_.busy_until <= now_.steady;
  const Timetable::Decision decision = timetable().decide(
      slot, now_.steady + shift, was_busy ? job_.busy_until + shift : Duration::min());
  job_.slot = decision.next;
  job_.planned = now_.wall();
  job_.awaits_runs = decision.next == Slot::none && follows_runs(rules_.trigger);
  skipped = {TimePoint(slot + to_wall_), decision.skipped, decision.reason};
  if (is<Trigger::Custom>(rules_.trigger))
    job_.need_rare().last_slot = {skipped.slot, now_.wall(), now_.wall()};
  if (decision.run == Slot::none) return false;
  attempt = {
      .slot = TimePoint(decision.run + to_wall_), .due = slot - shift, .missed = decision.skipped};
  return true;
}

[[gnu::always_inline]] void JobMachine::plan_after_runs(Duration finished) {
  if (!can_plan() || is<Trigger::Custom>(rules_.trigger)) [[likely]]
    return;
  job_.awaits_runs = false;
  job_.slot = timetable().after_run(finished);
}

void JobMachine::skip(const Skipped& skipped) {
  job_.count(skipped);
  effects_.emplace_back(skipped);
}

void JobMachine::record(const Attempt& attempt, const Outcome& outcome, Duration started,
                        Duration finished) {
  if (outcome.result() != RunResult::succeeded) {
    JobProgress::Rare& rare = job_.need_rare();
    if (job_.runs != 0 && job_.last_result == RunResult::succeeded) {
      rare.last_success = job_.last_run.finished;
    }
    rare.counts.failures += outcome.error ? 1U : 0U;
    rare.counts.timeouts += outcome.timed_out ? 1U : 0U;
    if (!outcome.message.empty() || outcome.error) rare.last_error = outcome.message;
  }
  count_run(attempt, outcome.result(), started, finished);
}

[[gnu::always_inline]] void JobMachine::succeed(const Attempt& attempt, Duration started,
                                                Duration finished) {
  count_run(attempt, RunResult::succeeded, started, finished);
  --job_.running;
  plan_after_runs(finished);
}

[[gnu::always_inline]] void JobMachine::count_run(const Attempt& attempt, RunResult result,
                                                  Duration started, Duration finished) {
  if (attempt.lateness(started) > late_after) [[unlikely]]
    ++job_.need_rare().counts.late;
  ++job_.runs;
  job_.total_run_time += finished - started;
  job_.last_run = {attempt.slot, now_.to_wall(started), now_.to_wall(finished)};
  job_.busy_until = finished;
  job_.last_result = result;
}

void JobMachine::release(Attempt attempt, const Outcome& outcome, Duration finished) {
  --job_.running;
  const RetryPolicy policy{rules_.options.retries, rules_.options.backoff};
  const std::optional<Duration> delay = plan_retry(policy, outcome, attempt.failures);
  if (!delay) return plan_after_runs(finished);
  attempt.due = finished + *delay;
  attempt.requested = false;
  ++attempt.number;
  job_.need_rare().waiting.push_back(attempt);
}

void JobMachine::put_back(Attempt attempt, bool cut_short) {
  --job_.running;
  if (cut_short) {
    attempt.due = now_.steady;
    ++attempt.number;
  }
  job_.need_rare().waiting.push_back(attempt);
}

}  // namespace mainspring::detail
