#include "store/job_rules.hpp"

namespace mainspring::detail::store {
namespace {

constexpr std::size_t remembered_declarations = 8;

}  // namespace

bool JobEditor::settle() {
  if (!is_unsettled()) return false;
  std::optional<StoredSchedule> before;
  if (!job_.declarations.empty()) before = job_.declarations[job_.current].schedule;
  record_declaration();
  if (job_.declarations.empty()) return false;

  const bool starts_over = clock_was_corrected();
  if (starts_over) {
    job_.last_slot.reset();
    for (StoredRun& run : job_.runs) run.due = std::min(run.due, from_.now);
  }
  if (const StoredSchedule& after = job_.declarations[job_.current].schedule;
      after != before || starts_over) {
    const bool same_trigger = before && before->trigger == after.trigger;
    if (before && !same_trigger) job_.rescheduled.reset();
    load_schedule();
    same_trigger && !starts_over ? apply_new_bounds() : plan_first_slot();
  }
  for (const StoredRun& run : std::vector(job_.runs)) {
    if (!is_abandoned(run)) continue;
    const auto kind = run.node == from_.self ? Ending::Kind::unstarted : Ending::Kind::cut_short;
    end(run.token, {.kind = kind, .started = run.claimed, .finished = from_.now});
  }
  return starts_over;
}

void JobEditor::record_declaration() {
  auto& all = job_.declarations;
  for (SharedJob::Declaration& one : all) {
    std::erase_if(one.nodes, [&](NodeId id) { return id == from_.self || !from_.is_alive(id); });
  }
  if (!from_.withdrawn) {
    auto mine = std::ranges::find(all, from_.declared.schedule, &SharedJob::Declaration::schedule);
    if (mine == all.end()) mine = all.insert(mine, {from_.declared.schedule, {}});
    mine->nodes.push_back(from_.self);
    job_.orphaned.reset();
  }
  const auto unused = std::ranges::find_if(all, [](const auto& one) { return one.nodes.empty(); });
  if (!from_.withdrawn && all.size() > remembered_declarations && unused != all.end()) {
    all.erase(unused);
  }
  job_.current = declaration_in_force();
}

void JobEditor::plan_first_slot() {
  TimePoint from = from_.now;
  // After a small step back of the clock, the slots up to the last one have had their runs.
  if (Timetable::follows_wall_clock(trigger_) && !clock_was_corrected()) {
    from = std::max(from, job_.planned);
  }
  job_.planned = from;
  job_.origin = TimePoint(timetable().origin(from.time_since_epoch()));
  job_.awaits_runs = is_custom() || (Timetable::follows_runs(trigger_) && places_taken() != 0 &&
                                     !options_.hands_off && job_.origin == from);
  job_.slot = job_.awaits_runs ? never : TimePoint(timetable().first(from.time_since_epoch()));
}

void JobEditor::apply_new_bounds() {
  // The end of a run looks at the bounds, and so does a slot that is due.
  if (job_.awaits_runs || job_.slot <= from_.now) return;
  if (Timetable::follows_wall_clock(trigger_)) return plan_first_slot();
  const TimePoint last_run_end = !job_.runs.empty() ? from_.now
                                 : job_.last_run    ? job_.last_run->finished
                                                    : TimePoint::min();
  job_.planned = from_.now;
  job_.slot = TimePoint(timetable().first_from(from_.now.time_since_epoch() + Duration(1),
                                               job_.origin.time_since_epoch(),
                                               last_run_end.time_since_epoch()));
}

void JobEditor::plan_after_runs(TimePoint finished) {
  if (is_custom() || !can_plan()) return;
  job_.awaits_runs = false;
  job_.slot = TimePoint(timetable().after_run(finished.time_since_epoch()));
}

void JobEditor::answer(std::optional<TimePoint> slot) {
  job_.awaits_runs = false;
  job_.planned = from_.now;
  job_.slot = std::max(slot.value_or(never), TimePoint());
  if (timetable().has_ended(job_.slot.time_since_epoch())) job_.slot = never;
}

void JobEditor::pass_slot(std::optional<JobEvent>& skipped) {
  const TimePoint slot = job_.slot;
  const Duration delay = jitter();
  const bool was_busy = job_.last_run && options_.max_concurrent == 1 &&
                        job_.last_run->finished <= from_.now;  // Else the clock has gone back.
  const Timetable::Decision decision = timetable().decide(
      slot.time_since_epoch(), (from_.now - delay).time_since_epoch(),
      was_busy ? (job_.last_run->finished - delay).time_since_epoch() : Duration::min());
  job_.slot = TimePoint(decision.next);
  job_.planned = from_.now;
  job_.awaits_runs = job_.slot == never && Timetable::follows_runs(trigger_);
  if (is_custom()) job_.last_slot = {slot, from_.now, from_.now};
  if (decision.run != Slot::none) {
    job_.runs.push_back(
        {.slot = TimePoint(decision.run), .due = slot + delay, .missed = decision.skipped});
  }
  if (decision.skipped != 0) {
    job_.counts.skipped += static_cast<std::uint64_t>(decision.skipped);
    skipped = {.kind = JobEvent::Kind::skipped,
               .time = from_.now,
               .scheduled_time = slot,
               .skipped = decision.skipped,
               .reason = decision.reason};
  }
  plan_after_runs(from_.now);
}

std::optional<StoredRun> JobEditor::claim(const std::string& node_name,
                                          std::optional<JobEvent>& skipped) {
  const TimePoint first = next_claim();
  if (first > from_.now) return {};
  if (first == next_slot_start()) pass_slot(skipped);
  const StoredRun* waiting = next_waiting();
  if (!waiting || waiting->due > from_.now) return {};

  StoredRun& run = job_.runs[static_cast<std::size_t>(waiting - job_.runs.data())];
  run.node = from_.self;
  run.node_name = node_name;
  run.claimed = from_.now;
  // From the clock, so that tokens still grow after a purge or a restore from a backup.
  const auto time = std::chrono::floor<std::chrono::microseconds>(from_.now.time_since_epoch());
  run.token = job_.token = std::max(job_.token + 1, time.count());
  return run;
}

void JobEditor::record(const StoredRun& run, const Ending& ending) {
  const bool finished = ending.kind == Ending::Kind::finished;
  const RunTimes times{run.slot, ending.started, ending.finished};
  ++job_.recorded;
  history_.push_back({times, run.attempt, run.token,
                      finished ? std::optional(ending.result) : std::nullopt, run.node_name,
                      finished ? ending.error : cut_short_error});
  if (!finished) return;
  job_.last_run = times;
  job_.last_result = ending.result;
  job_.total_run_time += ending.finished - ending.started;
  ++job_.counts.runs;
  if (ending.late) ++job_.counts.late;
  if (ending.result == RunResult::succeeded) {
    job_.last_success = ending.finished;
  } else {
    ++(ending.result == RunResult::failed ? job_.counts.failures : job_.counts.timeouts);
    job_.last_error = ending.error;
  }
}

bool JobEditor::end(std::int64_t token, const Ending& ending) {
  const auto run = std::ranges::find(job_.runs, token, &StoredRun::token);
  if (run == job_.runs.end()) return false;
  if (ending.kind != Ending::Kind::unstarted) {
    record(*run, ending);
    run->due = from_.now;
    if (ending.kind == Ending::Kind::finished) {
      if (ending.result != RunResult::failed || run->failures >= options_.retries) {
        job_.runs.erase(run);
        plan_after_runs(ending.finished);
        return true;
      }
      run->due = ending.finished + timetable().retry_delay(++run->failures);
      run->requested = false;
    }
    ++run->attempt;
  }
  *run = {run->slot, run->due, run->attempt, run->failures, run->missed, run->requested};
  return true;
}

void JobEditor::set_paused(bool paused) {
  if (std::exchange(job_.paused, paused) == paused || paused) return;
  if (is_custom()) return plan_first_slot();
  job_.slot = TimePoint(
      timetable().after_pause(job_.slot.time_since_epoch(), from_.now.time_since_epoch()));
}

bool JobEditor::run_now() {
  if (job_.runs.size() - static_cast<std::size_t>(running()) >= max_waiting_runs) return false;
  job_.runs.push_back({.slot = from_.now, .due = from_.now, .requested = true});
  return true;
}

void JobEditor::run_at_start() {
  if (job_.runs.empty() && job_.slot > from_.now && !job_.paused) run_now();
}

void JobEditor::reschedule(const Trigger& trigger) {
  job_.rescheduled = StoredTrigger::of(trigger);
  load_schedule();
  plan_first_slot();
}

}  // namespace mainspring::detail::store
