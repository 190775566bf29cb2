#include <mainspring/job.hpp>

#include "schedule/scheduler.hpp"

#include <array>

namespace mainspring {
namespace {

using detail::JobRecord;
using detail::Scheduler;
using Owner = JobRecord::Owner;

template <class Enum, class... Names>
std::string_view name_of(Enum value, Names... names) noexcept {
  return std::array<std::string_view, sizeof...(names)>{names...}[static_cast<std::size_t>(value)];
}

}  // namespace

std::string_view to_string(JobState state) noexcept {
  return name_of(state, "scheduled", "running", "paused", "finished", "cancelled");
}
std::string_view to_string(RunResult result) noexcept {
  return name_of(result, "succeeded", "failed", "timed_out", "postponed");
}
std::string_view to_string(SkipReason reason) noexcept {
  return name_of(reason, "still_running", "misfire", "excluded", "rejected", "stopped");
}
std::string_view to_string(JobEvent::Kind kind) noexcept {
  return name_of(kind, "started", "finished", "failed", "skipped", "late", "timed_out",
                 "postponed");
}

Job::Job(std::shared_ptr<detail::Scheduler> scheduler, detail::JobRecord& record) noexcept
    : scheduler_(std::move(scheduler)), record_(&record) {}

Job::Job(const Job& other) noexcept : scheduler_(other.scheduler_), record_(other.record_) {
  if (!scheduler_ || scheduler_->environment_->tracker.is_forked()) return;
  const std::lock_guard lock(scheduler_->lock_);
  ++record_->pins;
}

Job::Job(Job&& other) noexcept = default;

Job& Job::operator=(Job other) noexcept {
  scheduler_.swap(other.scheduler_);
  std::swap(record_, other.record_);
  return *this;
}

Job::~Job() {
  if (!scheduler_ || scheduler_->environment_->tracker.is_forked()) return;
  const std::lock_guard lock(scheduler_->lock_);
  --record_->pins;
  scheduler_->jobs_.review(*record_);
}

Scheduler& Job::scheduler() const {
  scheduler_->environment_->tracker.require_own_process();
  return *scheduler_;
}

const std::string& Job::name() const noexcept { return record_->name; }

JobStatus Job::status() const {
  Scheduler& scheduler = this->scheduler();
  JobRecord& job = *record_;
  JobStatus status;
  status.name = job.name;
  std::unique_lock lock(scheduler.lock_);
  // A released job's App, and so its clock, may be gone.
  const Duration now =
      job.life == JobRecord::Life::released ? Duration() : scheduler.clock_.uptime();
  const detail::JobMachine machine = scheduler.machine(job, now);
  machine.describe(status);
  for (const detail::ActiveRun* run = job.newest_run; run; run = run->older) {
    if (run->is_recorded) continue;
    machine.describe_run(status, now - *run->execution->started, run->execution->has_timed_out());
  }
  if (!scheduler.accepts_changes(job)) {
    status.next_run.reset();
    status.overdue = false;
    if (!job.is_live()) status.state = JobState::cancelled;
  } else if (job.owner == Owner::delegate) {
    const std::shared_ptr<detail::Delegate> delegate = scheduler.delegate_;
    lock.unlock();
    delegate->complete(status);
  } else if (job.owner != Owner::scheduler && status.state == JobState::finished) {
    status.state = JobState::scheduled;  // It waits for the App to start.
  }
  return status;
}

template <class Shared, class Local>
bool Job::change(Shared shared, Local local) const {
  Scheduler::Section section(scheduler());
  if (!scheduler_->accepts_changes(*record_)) return false;
  if (record_->owner == Owner::delegate) {
    const std::shared_ptr<detail::Delegate> delegate = scheduler_->delegate_;
    section.unlock();
    return shared(*delegate);
  }
  const Duration now = scheduler_->read_clocks(section);
  const bool changed = local(*record_, now);
  scheduler_->disarm(*record_);
  scheduler_->settle(section, *record_, now);
  return changed;
}

bool Job::set_paused(bool paused) const {
  return change([&](detail::Delegate& store) { return store.set_paused(name(), paused), true; },
                [&](JobRecord& job, Duration now) {
                  job.pause_is_chosen = true;
                  if (job.details && job.progress.paused != paused) job.details->note_change();
                  if (job.owner != Owner::scheduler) job.progress.paused = paused;
                  scheduler_->machine(job, now).set_paused(paused);
                  return true;
                });
}

// Once paused, a plain job has nothing to arm, so the clocks need not be read.
bool Job::pause() const {
  JobRecord& job = *record_;
  detail::prefetch_to_write(job.progress.rare), detail::prefetch_to_write(job.owner);
  Scheduler& scheduler = this->scheduler();
  std::unique_lock lock(scheduler.lock_);
  if (job.progress.rare || job.details || job.owner == Owner::delegate ||
      !scheduler.accepts_changes(job))
    return lock.unlock(), set_paused(true);
  job.progress.paused = job.pause_is_chosen = true;
  return scheduler.disarm(job), true;
}

bool Job::resume() const { return set_paused(false); }

bool Job::run_now() const {
  return change(
      [&](detail::Delegate& store) { return store.run_now(name()); },
      [&](JobRecord& job, Duration now) { return scheduler_->machine(job, now).run_now(); });
}

bool Job::reschedule(Trigger trigger) const {
  return change([&](detail::Delegate& store) { return store.reschedule(name(), trigger), true; },
                [&](JobRecord& job, Duration now) {
                  return scheduler_->set_trigger(job, trigger, now), true;
                });
}

void Job::cancel() const {
  const Job self = *this;  // The job's body may own this handle, and is about to be destroyed.
  Scheduler::Section section(self.scheduler());
  self.scheduler_->cancel(section, *self.record_);
}

void Job::cancel_and_wait() const {
  const Job self = *this;
  self.cancel();
  Scheduler& scheduler = *self.scheduler_;
  const JobRecord& job = *self.record_;
  for (const detail::CurrentRun* run = detail::this_thread.run; run; run = run->outer) {
    if (run->job == &job) return;
  }
  detail::wait_until(scheduler.clock_, [&, me = std::this_thread::get_id()] {
    const std::lock_guard lock(scheduler.lock_);
    return job.life == JobRecord::Life::released || (job.details && job.details->asker == me);
  });
}

void Job::purge() const {
  const Job self = *this;
  JobRecord& job = *self.record_;
  Scheduler::Section section(self.scheduler());
  const bool awaits_delegate = job.owner != Owner::scheduler && job.is_live() &&
                               job.policy().options.scope == Scope::cluster;
  const auto delegate =
      job.owner == Owner::delegate || awaits_delegate ? self.scheduler_->delegate_ : nullptr;
  self.scheduler_->cancel(section, job);
  section.unlock();
  if (delegate) delegate->purge(job.name);
}

}  // namespace mainspring
