#include "schedule/scheduler.hpp"

#include "execute/this_thread.hpp"

namespace mainspring::detail {

std::optional<Job> Scheduler::find(std::string_view name) {
  const Lock lock(lock_);
  JobRecord* job = jobs_.find(name);
  return job ? std::optional(handle(*job)) : std::nullopt;
}

std::vector<Job> Scheduler::jobs(std::size_t enough) {
  constexpr std::size_t jobs_per_lock = 256;
  std::vector<Job> found;
  for (std::size_t index = 0;;) {
    if (found.capacity() < found.size() + jobs_per_lock)
      found.reserve(2 * found.size() + jobs_per_lock);
    const Lock lock(lock_);
    if (index == jobs_.end() || found.size() >= enough) return found;
    for (const std::size_t end = std::min(index + jobs_per_lock, jobs_.end()); index < end;
         ++index) {
      if (!jobs_[index].cancelled) found.push_back(handle(jobs_[index]));
    }
  }
}

std::vector<std::string> Scheduler::running_jobs() const {
  std::vector<std::string> names;
  const Lock lock(lock_);
  runs_.for_each([&](const ActiveRun& run) { names.push_back(run.job->name); });
  return names;
}

JobPolicy Scheduler::policy_of(const Job& job) const {
  const Lock lock(lock_);
  return job.record_->policy();
}

bool Scheduler::is_inside(const Job& handle) const {
  const JobRecord& job = *handle.record_;
  if (this_thread.job == &job) return true;
  const auto me = std::this_thread::get_id();
  const Lock lock(lock_);
  for (const ActiveRun* run = job.newest_run; run; run = run->older) {
    if (run->thread == me) return true;
  }
  return job.details && job.details->asker == me;
}

JobStatus Scheduler::status(const JobRecord& job) const {
  JobStatus status;
  status.name = job.name;
  Lock lock(lock_);
  const Duration now = clock_->uptime();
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
  for (const ActiveRun* run = job.newest_run; run; run = run->older) {
    const bool holds_up = !job.policy().options.timeout && (job.awaits_runs || status.overdue);
    status.stuck |= run->timed_out || (holds_up && now - run->started > stuck_after);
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
