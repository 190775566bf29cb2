#include "store/job_rules.hpp"

namespace mainspring::detail::store {

Declared::Declared(Trigger declared, JobPolicy how)
    : trigger(std::move(declared)),
      policy(std::move(how)),
      schedule{StoredTrigger::of(trigger), policy.options.start_at, policy.options.end_at,
               policy.options.calendar} {}

JobView::JobView(const SharedJob& job, const Viewpoint& from)
    : from_(from), options_(from.declared.policy.options), job_(job) {
  load_schedule();
}

void JobView::load_schedule() {
  if (job_.declarations.empty()) return;
  const StoredSchedule& schedule = job_.declarations.at(job_.current).schedule;
  const StoredTrigger& trigger = job_.rescheduled ? *job_.rescheduled : schedule.trigger;
  trigger_ = trigger == from_.declared.schedule.trigger ? from_.declared.trigger : trigger.load();
  options_.start_at = schedule.start_at;
  options_.end_at = schedule.end_at;
}

Timetable JobView::timetable() const noexcept {
  return {trigger_, options_, from_.declared.policy.calendar.get(), Duration::zero()};
}

Duration JobView::jitter() const noexcept {
  return timetable().jitter(job_.slot.time_since_epoch(), static_cast<std::uint64_t>(from_.row));
}

bool JobView::is_custom() const noexcept {
  return std::holds_alternative<Trigger::Custom>(trigger_.rule());
}

bool JobView::declaration_is_right(const SharedJob::Declaration& declaration) const {
  const bool is_mine = !from_.withdrawn && declaration.schedule == from_.declared.schedule;
  return is_mine == (std::ranges::count(declaration.nodes, from_.self) != 0);
}

// The newest that a live node declares: an old node cannot undo a deploy, but a full rollback does.
std::size_t JobView::declaration_in_force() const {
  const auto is_alive = [this](NodeId node) { return from_.is_alive(node); };
  for (std::size_t index = job_.declarations.size(); index-- != 0;) {
    if (std::ranges::any_of(job_.declarations[index].nodes, is_alive)) return index;
  }
  return job_.current;
}

// A run of its own that this node does not know of comes from a commit whose answer was lost.
bool JobView::is_abandoned(const StoredRun& run) const {
  if (run.node == from_.self) return std::ranges::count(from_.held, run.token) == 0;
  return run.node != 0 && !from_.is_alive(run.node);
}

bool JobView::clock_was_corrected() const noexcept {
  return job_.planned - from_.now >= clock_correction;
}

bool JobView::is_unsettled() const {
  const auto& all = job_.declarations;
  const bool is_known =
      std::ranges::count(all, from_.declared.schedule, &SharedJob::Declaration::schedule) != 0;
  return ((!is_known || job_.orphaned) && !from_.withdrawn) ||
         !std::ranges::all_of(all, [&](const auto& one) { return declaration_is_right(one); }) ||
         declaration_in_force() != job_.current || clock_was_corrected() ||
         std::ranges::any_of(job_.runs, [&](const StoredRun& run) { return is_abandoned(run); });
}

int JobView::running() const {
  return static_cast<int>(std::ranges::count_if(job_.runs, &StoredRun::node));
}

int JobView::places_taken() const {
  return static_cast<int>(std::ranges::count_if(
      job_.runs, [](const StoredRun& run) { return run.node != 0 || !run.requested; }));
}

bool JobView::can_plan() const {
  return job_.awaits_runs && (places_taken() == 0 || options_.hands_off);
}

const StoredRun* JobView::next_waiting() const {
  const StoredRun* first = nullptr;
  if (running() >= options_.max_concurrent) return first;
  for (const StoredRun& run : job_.runs) {
    if (run.node != 0 || (job_.paused && !run.requested)) continue;
    if (!first || run.due < first->due) first = &run;
  }
  return first;
}

TimePoint JobView::next_slot_start() const {
  if (job_.paused || job_.slot == never || places_taken() >= options_.max_concurrent) return never;
  return job_.slot + jitter();
}

TimePoint JobView::next_claim() const {
  // A run that was taken from this node may still be going on here.
  if (from_.withdrawn || std::ssize(from_.held) >= options_.max_concurrent) return never;
  const StoredRun* waiting = next_waiting();
  return std::min(waiting ? waiting->due : never, next_slot_start());
}

std::optional<TriggerContext> JobView::question() const {
  const bool has_function = from_.declared.schedule.trigger.kind == StoredTrigger::Kind::custom;
  if (!is_custom() || !has_function || from_.withdrawn || job_.paused || !can_plan()) return {};
  const bool was_run =
      job_.last_slot && job_.last_run && job_.last_slot->scheduled == job_.last_run->scheduled;
  return TriggerContext{from_.now, was_run ? job_.last_run : job_.last_slot};
}

void JobView::complete(JobStatus& status) const {
  if (job_.declarations.empty()) {
    // What it will be once it is stored, if it is new.
    const Timetable first(status.trigger, options_, from_.declared.policy.calendar.get(), {});
    const TimePoint slot(first.first(from_.now.time_since_epoch()));
    if (slot != never) status.next_run = slot;
    status.state = JobState::scheduled;
    return;
  }
  status.trigger = trigger_;
  status.running = std::max(status.running, running());
  status.last_run = job_.last_run;
  status.last_result = job_.last_run ? std::optional(job_.last_result) : std::nullopt;
  status.last_success = job_.last_success;
  if (!status.stuck) status.last_error = job_.last_error;
  status.counts = job_.counts;
  status.total_run_time = job_.total_run_time;

  // A retry holds the job's place, so it comes first even if a slot is due sooner.
  TimePoint next = places_taken() > running() && options_.max_concurrent == 1 ? never : job_.slot;
  for (const StoredRun& run : job_.runs) {
    if (run.node == 0 && !run.requested) next = std::min(next, run.due);
  }
  if (next != never && !job_.paused) {
    status.next_run = next;
    status.overdue = next < from_.now - overdue_after - options_.jitter;
  }
  for (const StoredRun& run : job_.runs) {
    const Duration allowed = options_.timeout ? *options_.timeout + overdue_after : stuck_after;
    const bool holds_up = options_.timeout || job_.awaits_runs || status.overdue;
    status.stuck |= run.node != 0 && holds_up && from_.now - run.claimed > allowed;
  }
  const bool has_more = next != never || job_.awaits_runs || !job_.runs.empty();
  status.state = job_.paused           ? JobState::paused
                 : status.running != 0 ? JobState::running
                 : has_more            ? JobState::scheduled
                                       : JobState::finished;
}

}  // namespace mainspring::detail::store
