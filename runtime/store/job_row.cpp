#include "store/job_row.hpp"

namespace mainspring::detail::store {

Declared::Declared(Trigger declared, JobPolicy how)
    : trigger(std::move(declared)),
      policy(std::move(how)),
      schedule{StoredTrigger::of(trigger), policy.options.start_at, policy.options.end_at,
               policy.options.calendar} {}

JobRow::JobRow(SharedJob& job, const Viewpoint& from)
    : job_(job),
      from_(from),
      options_(from.declared.policy.options),
      progress_{
          .slot = job.slot.time_since_epoch(),
          .planned = job.planned,
          .last_run = job.last_run.value_or(RunTimes()),
          .busy_until = job.last_run ? job.last_run->finished.time_since_epoch() : -max_duration,
          .total_run_time = job.total_run_time,
          .runs = job.counts.runs,
          .rare = nullptr,
          .last_result = job.last_result,
          .paused = job.paused,
          .awaits_runs = job.awaits_runs} {
  progress_.need_rare() = {{},
                           job.counts,
                           job.last_error,
                           job.last_success,
                           job.last_slot,
                           job.origin.time_since_epoch()};
  for (const StoredRun& run : job.runs) {
    run.node != 0 ? void(++progress_.running) : progress_.rare->waiting.push_back(run.attempt);
  }
  load_schedule();
}

void JobRow::save() {
  JobStatus status;
  view().describe(status);
  job_.slot = TimePoint(progress_.slot);
  job_.planned = progress_.planned;
  job_.paused = progress_.paused;
  job_.awaits_runs = progress_.awaits_runs;
  job_.origin = TimePoint(*progress_.rare->origin);
  job_.last_slot = progress_.rare->last_slot;
  job_.last_run = status.last_run;
  job_.last_result = progress_.last_result;
  job_.last_success = status.last_success;
  job_.last_error = std::move(status.last_error);
  job_.counts = status.counts;
  job_.total_run_time = status.total_run_time;
  std::erase_if(job_.runs, [](const StoredRun& run) { return run.node == 0; });
  for (const Attempt& attempt : progress_.rare->waiting) job_.runs.push_back({attempt});
}

void JobRow::load_schedule() {
  if (job_.declarations.empty()) return;
  const StoredSchedule& schedule = job_.declarations.at(job_.current).schedule;
  const StoredTrigger& trigger = job_.rescheduled ? *job_.rescheduled : schedule.trigger;
  trigger_ = trigger == from_.declared.schedule.trigger ? from_.declared.trigger : trigger.load();
  options_.start_at = schedule.start_at;
  options_.end_at = schedule.end_at;
}

JobRules JobRow::rules() const noexcept {
  return {trigger_, options_, from_.declared.policy.calendar.get(),
          static_cast<std::uint64_t>(from_.row)};
}

bool JobRow::declaration_is_right(const SharedJob::Declaration& declaration) const {
  const bool is_mine = !from_.withdrawn && declaration.schedule == from_.declared.schedule;
  return is_mine == (std::ranges::contains(declaration.nodes, from_.self));
}

// The newest that a live node declares: an old node cannot undo a deploy, but a full rollback does.
std::size_t JobRow::declaration_in_force() const {
  const auto is_alive = [this](NodeId node) { return from_.is_alive(node); };
  for (std::size_t index = job_.declarations.size(); index-- != 0;) {
    if (std::ranges::any_of(job_.declarations[index].nodes, is_alive)) return index;
  }
  return job_.current;
}

// A run of its own that this node does not know of comes from a commit whose answer was lost.
bool JobRow::is_abandoned(const StoredRun& run) const {
  if (run.node == from_.self) return !std::ranges::contains(from_.held, run.token);
  return run.node != 0 && !from_.is_alive(run.node);
}

bool JobRow::is_unsettled() const {
  const auto& all = job_.declarations;
  const bool is_known =
      std::ranges::contains(all, from_.declared.schedule, &SharedJob::Declaration::schedule);
  return ((!is_known || job_.orphaned) && !from_.withdrawn) ||
         !std::ranges::all_of(all, [&](const auto& one) { return declaration_is_right(one); }) ||
         declaration_in_force() != job_.current || clock_was_corrected() ||
         std::ranges::any_of(job_.runs, [&](const StoredRun& run) { return is_abandoned(run); });
}

TimePoint JobRow::next_claim() const {
  // A run that was taken from this node may still be going on here.
  if (from_.withdrawn || std::ssize(from_.held) >= options_.max_concurrent) return never;
  return TimePoint(view().next_due().time);
}

std::optional<TriggerContext> JobRow::question() const {
  const bool has_function = from_.declared.schedule.trigger.kind == StoredTrigger::Kind::custom;
  return has_function && !from_.withdrawn ? view().question() : std::nullopt;
}

// An operator's trigger is kept with its job.
bool JobRow::has_finished() const {
  return !job_.declarations.empty() && !job_.rescheduled && view().has_finished();
}

void JobRow::complete(JobStatus& status) const {
  if (job_.declarations.empty()) {
    // What it will be once it is stored, if it is new.
    const Timetable first(status.trigger, options_, from_.declared.policy.calendar.get(), {});
    if (const TimePoint slot(first.next_run(first.first(now().steady))); slot != never)
      status.next_run = slot;
    status.state = JobState::scheduled;
    return;
  }
  view().describe(status);
  for (const StoredRun& run : job_.runs) {
    // The row knows when a run was claimed, but not when it started.
    const Duration age = from_.now - run.claimed;
    if (run.node != 0)
      view().describe_run(status, age, options_.timeout && age > *options_.timeout + overdue_after);
  }
}

bool JobRow::settle() {
  if (!is_unsettled()) return false;
  std::optional<StoredSchedule> before;
  if (!job_.declarations.empty()) before = job_.declarations[job_.current].schedule;
  const bool is_new_here = std::ranges::none_of(job_.declarations, [&](const auto& one) {
    return std::ranges::contains(one.nodes, from_.self);
  });
  record_declaration();
  if (job_.declarations.empty()) return false;

  const StoredSchedule& after = job_.declarations[job_.current].schedule;
  const bool same_trigger = before && before->trigger == after.trigger;
  if (before && !same_trigger) job_.rescheduled.reset();
  load_schedule();
  const bool starts_over = clock_was_corrected();
  if (starts_over) {
    for (Attempt& attempt : progress_.rare->waiting)
      attempt.due = std::min(attempt.due, now().steady);
    machine().start_over();
  } else if (after != before) {
    same_trigger ? machine().apply_new_bounds() : machine().plan_first_slot();
  } else if (is_new_here && !from_.withdrawn) {
    machine().rejoin();
  }
  for (const StoredRun& run : std::vector(job_.runs)) {
    if (!is_abandoned(run)) continue;
    const auto kind = run.node == from_.self ? Ending::Kind::unstarted : Ending::Kind::cut_short;
    end(run.token, {.kind = kind, .started = run.claimed, .finished = from_.now});
  }
  return starts_over;
}

void JobRow::record_declaration() {
  constexpr std::size_t remembered_declarations = 8;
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

std::optional<StoredRun> JobRow::claim(const std::string& node_name) {
  Attempt attempt;
  if (next_claim() > from_.now || !machine().begin(attempt)) return std::nullopt;
  // From the clock, so that tokens still grow after a purge or a restore from a backup.
  const auto time = std::chrono::floor<std::chrono::microseconds>(now().steady);
  job_.token = std::max(job_.token + 1, time.count());
  return job_.runs.emplace_back(StoredRun{attempt, from_.self, node_name, from_.now, job_.token});
}

bool JobRow::end(std::int64_t token, const Ending& ending) {
  const auto run = std::ranges::find(job_.runs, token, &StoredRun::token);
  if (run == job_.runs.end()) return false;
  const auto& [kind, started, finished, outcome] = ending;
  const bool is_finished = kind == Ending::Kind::finished;
  if (kind != Ending::Kind::unstarted) {
    ++job_.recorded;
    history.push_back({{run->attempt.slot, started, finished},
                       run->attempt.number,
                       token,
                       is_finished ? std::optional(outcome.result()) : std::nullopt,
                       run->node_name,
                       is_finished ? outcome.message : cut_short_error});
  }
  if (is_finished) {
    machine().record(run->attempt, outcome, started.time_since_epoch(),
                     finished.time_since_epoch());
    machine().release(run->attempt, outcome, finished.time_since_epoch());
  } else {
    machine().put_back(run->attempt, kind == Ending::Kind::cut_short);
  }
  job_.runs.erase(run);
  return true;
}

void JobRow::reschedule(const Trigger& trigger) {
  job_.rescheduled = StoredTrigger::of(trigger);
  load_schedule();
  machine().plan_first_slot();
}

}  // namespace mainspring::detail::store
