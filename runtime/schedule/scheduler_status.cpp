#include "schedule/scheduler.hpp"

namespace mainspring::detail {

JobStatus Scheduler::status(const JobRecord& job) const {
  JobStatus status;
  status.name = job.name;
  const Duration now = clock_->uptime();
  Lock lock(lock_);
  status.trigger = job.trigger;
  status.running = job.active_runs;
  status.total_run_time = job.total_run_time;
  if (job.details) {
    status.counts = job.details->counts;
    status.last_error = job.details->last_error;
    status.last_success = job.details->last_success;
  }
  status.counts.runs = job.runs;
  if (job.runs != 0) {
    status.last_run = job.last;
    status.last_result = job.last_result;
    if (job.last_result == RunResult::succeeded) status.last_success = job.last.finished;
  }

  const bool is_active = accepts_changes(job) && !job.paused;
  if (is_active) status.next_run = next_run(job);
  if (status.next_run) {
    const Duration allowance = overdue_after + job.policy().options.jitter;
    status.overdue = *status.next_run < TimePoint(now + wall_offset_ - allowance);
  }
  for (std::size_t i = 0; i < active_count_ && job.active_runs != 0; ++i) {
    const ActiveRun& run = *runs_[i];
    if (run.job != &job) continue;
    const bool holds_up = !job.policy().options.timeout && (job.awaits_runs || status.overdue);
    status.stuck |= run.timed_out || (holds_up && now - run.started > stuck_after);
  }

  const bool has_more = is_active && (status.next_run || job.awaits_runs || !job.begun);
  status.state = job.cancelled          ? JobState::cancelled
                 : job.paused           ? JobState::paused
                 : job.active_runs != 0 ? JobState::running
                 : has_more             ? JobState::scheduled
                                        : JobState::finished;

  const auto delegate = job.delegated && is_active ? delegate_ : nullptr;
  lock.unlock();
  if (delegate) delegate->complete(status);
  return status;
}

std::optional<TimePoint> Scheduler::next_run(const JobRecord& job) const {
  Duration next = job.slot == Slot::none ? Slot::none : job.slot + to_wall(job);
  if (job.details) {
    // A retry holds the job's place, so it comes first even if a slot is due sooner.
    if (places_taken(job) > job.active_runs && job.policy().options.max_concurrent == 1) {
      next = Slot::none;
    }
    for (const ExtraRun& extra : job.details->extra_runs) {
      if (extra.kind == ExtraRun::Kind::retry) next = std::min(next, extra.due + wall_offset_);
    }
  }
  return next == Slot::none ? std::nullopt : std::optional(TimePoint(next));
}

}  // namespace mainspring::detail
