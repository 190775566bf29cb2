#include "jobs/job_machine.hpp"

#include <algorithm>

namespace mainspring::detail {

[[gnu::always_inline]] int JobView::concurrency() const noexcept {
  if (!job_.has_waiting()) [[likely]]
    return job_.running;
  const auto retries = std::ranges::count(job_.rare->waiting, false, &Attempt::requested);
  return job_.running + static_cast<int>(retries);
}

[[gnu::always_inline]] bool JobView::can_plan() const noexcept {
  return job_.awaits_runs && (concurrency() == 0 || rules_.options.hands_off);
}

[[gnu::always_inline]] const Attempt* JobView::next_waiting() const noexcept {
  const Attempt* first = nullptr;
  if (!job_.rare || job_.running >= rules_.options.max_concurrent) [[likely]]
    return first;
  for (const Attempt& attempt : job_.rare->waiting) {
    if ((attempt.requested || !job_.paused) && (!first || attempt.due < first->due))
      first = &attempt;
  }
  return first;
}

[[gnu::always_inline]] JobView::Due JobView::next_due() const noexcept {
  Due due;
  if (!job_.paused && job_.slot != Slot::none && concurrency() < rules_.options.max_concurrent) {
    due.time = job_.slot + jitter() - to_own();
  }
  const Attempt* waiting = next_waiting();
  if (!waiting || due.time <= waiting->due) return due;
  return {waiting->due, waiting};
}

Duration JobView::following_slot() const {
  const Duration slot = job_.slot == Slot::none ? Slot::none : timetable().after(job_.slot);
  return slot == Slot::none ? slot : slot - to_own();
}

std::optional<TriggerContext> JobView::question() const {
  if (!can_plan() || !is<Trigger::Custom>(rules_.trigger) || job_.paused) return std::nullopt;
  TriggerContext context{now_.wall(), job_.rare ? job_.rare->last_slot : std::nullopt};
  if (context.last && context.last->scheduled == job_.last_run.scheduled)
    context.last = job_.last_run;
  return context;
}

bool JobView::has_finished() const noexcept {
  return job_.slot == Slot::none && !job_.awaits_runs && job_.running == 0 && !job_.has_waiting() &&
         !is<Trigger::Never>(rules_.trigger);
}

void JobView::describe(JobStatus& status) const {
  static const JobProgress::Rare usual;
  const JobProgress::Rare& rare = job_.rare ? *job_.rare : usual;
  status.trigger = rules_.trigger;
  status.running = std::max(status.running, job_.running);
  status.counts = rare.counts;
  status.counts.runs = job_.runs;
  status.total_run_time = job_.total_run_time;
  if (!status.stuck) status.last_error = rare.last_error;
  status.last_success = rare.last_success;
  if (job_.runs != 0) {
    status.last_run = job_.last_run;
    status.last_result = job_.last_result;
    if (job_.last_result == RunResult::succeeded) status.last_success = job_.last_run.finished;
  }

  // A waiting retry holds the slots back, so it comes first even if one is due sooner.
  const bool is_held = concurrency() > job_.running && rules_.options.max_concurrent == 1;
  const Duration slot = is_held ? Slot::none : timetable().next_run(job_.slot);
  TimePoint next(slot == Slot::none ? slot : slot + to_wall_);
  for (const Attempt& attempt : rare.waiting) {
    if (!attempt.requested) next = std::min(next, now_.to_wall(attempt.due));
  }
  const bool has_next = next != TimePoint(Slot::none);
  status.next_run = has_next && !job_.paused ? std::optional(next) : std::nullopt;
  status.overdue = status.next_run && next < now_.wall() - overdue_after - rules_.options.jitter;
  status.state = job_.paused                                          ? JobState::paused
                 : status.running != 0                                ? JobState::running
                 : has_next || job_.awaits_runs || job_.has_waiting() ? JobState::scheduled
                                                                      : JobState::finished;
}

void JobView::describe_run(JobStatus& status, Duration age, bool has_timed_out) const {
  const std::optional<Duration>& timeout = rules_.options.timeout;
  if (has_timed_out) {
    ++status.counts.timeouts;
    status.last_error = timeout_message(timeout.value_or(age));
  }
  const bool holds_up = !timeout && (job_.awaits_runs || status.overdue);
  status.stuck |= has_timed_out || (holds_up && age > stuck_after);
}

}  // namespace mainspring::detail
