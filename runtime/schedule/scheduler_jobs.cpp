#include "schedule/scheduler.hpp"

#include "schedule/wait.hpp"

namespace mainspring::detail {
namespace {

constexpr std::size_t longest_name = 1000;

void check_name(const std::string& name) {
  if (name.empty()) throw Error("a job needs a name");
  if (name.size() > longest_name) throw Error("a job's name may have at most 1,000 bytes");
}

std::unique_ptr<JobDetails> details_for(JobPolicy policy) {
  if (!policy.route && policy.options == JobOptions{}) return nullptr;
  auto details = std::make_unique<JobDetails>();
  details->policy = std::move(policy);
  return details;
}

}  // namespace

Scheduler::Scheduler(std::shared_ptr<Clock> clock, std::shared_ptr<WorkTracker> tracker)
    : clock_(std::move(clock)),
      tracker_(std::move(tracker)),
      jitter_seed_(static_cast<std::uint64_t>(clock_->now().time_since_epoch().count())),
      events_(tracker_->reporter),
      wall_offset_(clock_->now().time_since_epoch() - clock_->uptime()) {}

Job Scheduler::handle(JobRecord& job) {
  ++job.pins;
  return {shared_from_this(), job};
}

Job Scheduler::add(std::string name, Trigger trigger, JobBody body, JobPolicy policy) {
  check_name(name);
  auto details = details_for(std::move(policy));
  const Lock lock(lock_);
  if (phase_ == Phase::stopped) throw Error("cannot schedule '" + name + "': the App has stopped");
  JobRecord& job = jobs_.add(std::move(name));
  job.body = std::move(body);
  job.on_wall_clock = Timetable::follows_wall_clock(trigger);
  job.trigger = std::move(trigger);
  job.details = std::move(details);
  return handle(job);
}

void Scheduler::shelve(JobRecord& job) noexcept {
  if (job.listed_as_finished) return;
  if (job.released) return jobs_.recycle(job);
  if (!has_finished(job)) return;
  job.listed_as_finished = true;
  finished_.push_back(job.index);
}

bool Scheduler::has_finished(const JobRecord& job) noexcept {
  const bool has_work = job.slot != Slot::none || job.awaits_runs || job.active_runs != 0 ||
                        (job.details && !job.details->extra_runs.empty());
  // One without a trigger is there for `run_now`.
  return job.begun && !has_work && !job.cancelled && !job.delegated &&
         !std::holds_alternative<Trigger::Never>(job.trigger.rule());
}

void Scheduler::forget_oldest_finished(Lock& lock) noexcept {
  while (finished_.size() > max_finished_jobs) {
    JobRecord& job = jobs_[finished_.front()];
    finished_.pop_front();
    job.listed_as_finished = false;
    const Pin pin(*this, lock, job);
    if (job.pins == 1 && has_finished(job)) cancel(lock, job);
  }
}

bool Scheduler::forget_if_unused(const Job& job) noexcept {
  Lock lock(lock_);
  if (job.record_->pins != 1) return false;
  cancel(lock, *job.record_);
  return true;
}

void Scheduler::cancel(Lock& lock, JobRecord& job) noexcept {
  if (job.cancelled) return;
  job.cancelled = true;
  ++job.extra_generation;
  disarm(job);
  jobs_.forget_name(job);

  std::vector<std::stop_source> sources;
  if (job.stop.stop_possible()) sources.push_back(job.stop);
  for (const ActiveRun* run = job.newest_run; run; run = run->older) sources.push_back(run->stop);
  if (const auto delegate = job.delegated ? delegate_ : nullptr; delegate || !sources.empty()) {
    const Unlocked unlocked(lock);
    if (delegate) delegate->withdraw(job.name);
    for (std::stop_source& source : sources) source.request_stop();
  }
  drop_extras(lock, job, std::nullopt, [](const ExtraRun&) { return true; });
  release_if_ended(lock, job);
}

void Scheduler::release_if_ended(Lock& lock, JobRecord& job) noexcept {
  if (!job.cancelled || job.active_runs != 0 || job.asking || job.releasing) return;
  job.releasing = true;
  JobBody body = std::exchange(job.body, {});
  Trigger trigger;
  if (std::holds_alternative<Trigger::Custom>(job.trigger.rule())) std::swap(trigger, job.trigger);
  std::shared_ptr<Route> route = job.details ? std::move(job.details->policy.route) : nullptr;
  {
    const Unlocked unlocked(lock);
    body = {};
    trigger = {};
    route.reset();
  }
  job.slot = Slot::none;
  job.released = true;
}

void Scheduler::wait_until_ended(const Job& job) {
  if (is_inside(job)) return;
  Lock copying(lock_);
  const std::shared_ptr<Clock> clock = clock_;
  copying.unlock();
  wait_until(*clock, [&] {
    const Lock lock(lock_);
    return job.record_->released;
  });
}

void Scheduler::purge(JobRecord& job) {
  Lock lock(lock_);
  const bool awaits_delegate =
      !job.begun && !job.cancelled && job.policy().options.scope == Scope::cluster;
  const auto delegate = job.delegated || awaits_delegate ? delegate_ : nullptr;
  cancel(lock, job);
  lock.unlock();
  if (delegate) delegate->purge(job.name);
}

}  // namespace mainspring::detail
