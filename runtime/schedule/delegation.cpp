// The scheduler's side of the jobs whose slots a Delegate owns.

#include "schedule/scheduler.hpp"

namespace mainspring::detail {

void Scheduler::set_delegate(std::shared_ptr<Delegate> delegate) {
  const std::lock_guard lock(lock_);
  if (phase_ != Phase::created)
    throw Error("a store must be added before the App starts", ErrorCode::wrong_state);
  if (delegate_) throw Error("an App can have only one store", ErrorCode::wrong_state);
  delegate_ = std::move(delegate);
}

void Scheduler::declare(Section& section, JobRecord& job) {
  // What was asked for before the job started.
  const bool paused = std::exchange(job.progress.paused, false);
  const bool pause_is_chosen = job.pause_is_chosen && job.owner != Owner::delegate;
  const bool is_requested = job.progress.has_waiting();
  if (is_requested) job.progress.rare->waiting.clear();
  job.owner = Owner::delegate;
  section.defer([=, delegate = delegate_, declared = handle(job), trigger = job.trigger,
                 policy = job.policy()] {
    delegate->declare(declared, trigger, policy);
    if (pause_is_chosen) delegate->set_paused(declared.name(), paused);
    if (is_requested) delegate->run_now(declared.name());
  });
}

void Scheduler::launch(const Job& handle, std::shared_ptr<Launch> launch) {
  JobRecord& job = *handle.record_;
  Section section(*this);
  if (!accepts_changes(job)) return section.drop(std::move(launch));
  std::vector<std::shared_ptr<Launch>>& launches = job.need_details().launches;
  if (launches.empty()) disarm(job);
  launches.push_back(std::move(launch));
  settle(section, job, clock_.uptime());
}

void Scheduler::ask_for_delegate(const Job& handle, const std::function<void()>& ask) {
  JobRecord& job = *handle.record_;
  Section section(*this);
  if (!accepts_changes(job)) return;
  job.need_details().asker = std::this_thread::get_id();
  section.unlock();
  environment_->tracker.reporter.guard(job.name + "'s trigger", ask);
  section.lock();
  job.details->asker = {};
  release_if_ended(section, job);
}

void Scheduler::set_finished(const Job& handle, bool has_finished) {
  Section section(*this);
  handle.record_->has_finished = has_finished;
  jobs_.review(*handle.record_);
  while (JobRecord* surplus = jobs_.take_surplus()) cancel(section, *surplus);
}

// The local counts are what `status` shows once the delegate has stopped.
void Scheduler::report(const Job& handle, const JobEffect& effect) {
  if (const auto* skipped = std::get_if<Skipped>(&effect)) {
    const std::lock_guard lock(lock_);
    handle.record_->progress.count(*skipped);
  }
  carry_out(effect, handle.name());
}

}  // namespace mainspring::detail
