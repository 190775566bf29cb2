#include "schedule/scheduler.hpp"

#include "execute/route.hpp"

namespace mainspring::detail {

Scheduler::Scheduler(std::shared_ptr<RunEnvironment> environment)
    : environment_(std::move(environment)),
      clock_(environment_->clock),
      jitter_seed_(static_cast<std::uint64_t>(clock_.now().time_since_epoch().count())) {}

Job Scheduler::handle(JobRecord& job) {
  ++job.pins;
  return {shared_from_this(), job};
}

Job Scheduler::add(std::string name, Trigger trigger, JobBody body, JobPolicy policy) {
  if (name.empty()) throw Error("a job needs a name");
  if (name.size() > 1000) throw Error("a job's name may have at most 1,000 bytes");
  std::unique_ptr<JobDetails> details;
  if (policy.route || policy.options != JobOptions{}) {
    details = std::make_unique<JobDetails>();
    details->policy = std::move(policy);
  }
  const std::lock_guard lock(lock_);
  if (phase_ == Phase::stopped)
    throw Error("cannot schedule '" + name + "': the App has stopped", ErrorCode::wrong_state);
  JobRecord& job = jobs_.add(std::move(name));
  job.body = std::move(body);
  job.trigger = std::move(trigger);
  job.details = std::move(details);
  return handle(job);
}

std::optional<Job> Scheduler::find(std::string_view name) {
  const std::lock_guard lock(lock_);
  JobRecord* job = jobs_.find(name);
  return job ? std::optional(handle(*job)) : std::nullopt;
}

void Scheduler::for_each_job(const std::function<bool(Section&, JobRecord&)>& visit) {
  constexpr std::size_t jobs_per_lock = 256;
  Section section(*this);
  for (std::size_t index = 0; index < jobs_.end(); ++index) {
    if (jobs_[index].is_live() && !visit(section, jobs_[index])) break;
    if (index % jobs_per_lock != jobs_per_lock - 1) continue;
    section.unlock();
    section.lock();
  }
  section.unlock();
}

std::vector<Job> Scheduler::jobs(std::size_t enough) {
  std::vector<Job> found;
  for_each_job([&](Section&, JobRecord& job) {
    found.push_back(handle(job));
    return found.size() < enough;
  });
  return found;
}

JobPolicy Scheduler::policy_of(const Job& job) {
  const std::lock_guard lock(lock_);
  return job.record_->policy();
}

bool Scheduler::is_cancelled(const Job& job) {
  const std::lock_guard lock(lock_);
  return !job.record_->is_live();
}

std::vector<std::string> Scheduler::running_jobs() {
  const std::lock_guard lock(lock_);
  return runs_.job_names();
}

void Scheduler::connect(std::shared_ptr<Route> default_route) {
  auto alarm = clock_.make_alarm([weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->ring();
  });
  const std::lock_guard lock(lock_);
  if (default_route_ || phase_ != Phase::created) return;
  timer_.alarm = std::move(alarm);
  default_route_ = std::move(default_route);
  batches_default_jobs_ = default_route_->pool() != nullptr;
}

void Scheduler::start() {
  Section starting(*this);
  if (phase_ != Phase::created) return;
  phase_ = Phase::running;
  const Duration now = read_clocks(starting);
  const std::shared_ptr<Delegate> delegate = delegate_;
  starting.unlock();
  for_each_job([&](Section& section, JobRecord& job) {
    if (job.owner == Owner::awaiting_start) begin_job(section, job, now);
    return true;
  });
  if (delegate) delegate->begin();
}

void Scheduler::start_job(const Job& handle) {
  JobRecord& job = *handle.record_;
  Section section(*this);
  if (!job.is_live() || job.owner != Owner::nobody) return;
  job.owner = Owner::awaiting_start;
  if (phase_ == Phase::running) begin_job(section, job, read_clocks(section));
  section.unlock();
}

void Scheduler::begin_job(Section& section, JobRecord& job, Duration now) {
  if (phase_ != Phase::running) return;
  const JobOptions& options = job.policy().options;
  if (delegate_ && options.scope == Scope::cluster) return declare(section, job);
  job.owner = Owner::scheduler;
  disarm(job);
  machine(job, now).plan_first_slot();
  if (options.run_at_start) {
    job.details->runs_after_answer = job.progress.awaits_runs;
    if (!job.progress.awaits_runs) machine(job, now).run_at_start();
  }
  settle(section, job, now);
}

// The caller destroys the old trigger, outside the lock.
void Scheduler::set_trigger(JobRecord& job, Trigger& trigger, Duration now) {
  job.trigger.swap(trigger);
  if (job.details) job.details->note_change();
  if (job.owner == Owner::scheduler) machine(job, now).plan_first_slot();
}

void Scheduler::redeclare(const Job& handle, std::optional<Trigger> trigger, JobPolicy policy) {
  JobRecord& job = *handle.record_;
  Section section(*this);
  if (!accepts_changes(job)) return;
  const JobPolicy& old = job.policy();
  const bool has_new_bounds = old.calendar != policy.calendar ||
                              old.options.start_at != policy.options.start_at ||
                              old.options.end_at != policy.options.end_at;
  std::swap(job.need_details().policy, policy);
  const Duration now = read_clocks(section);
  disarm(job);
  if (trigger) {
    set_trigger(job, *trigger, now);
  } else if (has_new_bounds && job.owner == Owner::scheduler) {
    machine(job, now).apply_new_bounds();
  }
  if (job.owner == Owner::delegate) declare(section, job);
  settle(section, job, now);
  section.unlock();
}

Duration Scheduler::read_clocks(Section& section) {
  const JobTimer::Reading reading = timer_.read_clocks();
  if (reading.step != Duration::zero()) [[unlikely]] {
    section.defer([this, step = reading.step] { follow_step(step); });
  }
  return reading.uptime;
}

void Scheduler::follow_step(Duration step) {
  const bool is_large = std::chrono::abs(step) >= std::chrono::seconds(1);
  if (is_large) {
    environment_->tracker.reporter.log(
        LogLevel::warning,
        std::string("the wall clock stepped ") + (step < Duration::zero() ? "back" : "forward") +
            " by " +
            format_duration(std::chrono::round<std::chrono::seconds>(std::chrono::abs(step))) +
            (-step >= clock_correction ? "; cron schedules start over from the new time" : ""));
  }
  for_each_job([&](Section& section, JobRecord& job) {
    if (job.owner != Owner::scheduler || phase_ != Phase::running) return true;
    const Duration now = clock_.uptime();
    if (is_large) machine(job, now).follow_step(step);
    disarm(job);  // Its entry goes by the uptime.
    settle(section, job, now);
    return true;
  });
}

[[gnu::always_inline]] void Scheduler::settle(Section& section, JobRecord& job, Duration now) {
  if (phase_ == Phase::stopped || job.progress.awaits_runs || !effects_.empty()) [[unlikely]] {
    settle_unusual(section, job, now);
  }
  if (!job.is_live()) [[unlikely]]
    return release_if_ended(section, job);
  if (!job.armed) [[likely]]
    arm(job, now);
  if (job.owner != Owner::scheduler) return;
  job.has_finished = !job.armed && machine(job, now).has_finished();
  jobs_.review(job);
}

void Scheduler::settle_unusual(Section& section, JobRecord& job, Duration now) {
  if (phase_ == Phase::stopped && job.is_live()) {
    // An entry that is still live has been handed over, and drains.
    if (!job.armed) machine(job, now).stop(job.owner == Owner::scheduler);
    section.request_stop(std::move(job.stop));
  }
  for (const JobEffect& effect : effects_) {
    section.defer([this, effect, name = job.name] { carry_out(effect, name); });
  }
  effects_.clear();

  const std::optional<TriggerContext> question = machine(job, now).question();
  if (!question || !accepts_changes(job) || job.is_being_asked()) return;
  JobDetails& details = job.need_details();
  if (now < details.ask_at) return;
  details.asker = std::this_thread::get_id();
  details.is_question_outdated = false;
  section.defer([this, asked = handle(job), trigger = job.trigger, context = *question] {
    ask_trigger(asked, trigger, context);
  });
}

void Scheduler::carry_out(const JobEffect& effect, std::string_view job) const noexcept {
  if (const auto* skipped = std::get_if<Skipped>(&effect)) {
    return environment_->events.publish({.kind = JobEvent::Kind::skipped,
                                         .job = job,
                                         .time = clock_.now(),
                                         .scheduled_time = skipped->slot,
                                         .skipped = skipped->count,
                                         .reason = skipped->reason});
  }
  environment_->tracker.reporter.log(
      LogLevel::warning, std::string(job) + " will never run: its schedule has no time left");
}

void Scheduler::ask_trigger(const Job& handle, const Trigger& trigger,
                            const TriggerContext& context) {
  JobRecord& job = *handle.record_;
  std::optional<TimePoint> slot;
  bool has_answered = false;
  environment_->tracker.reporter.guard(job.name + "'s trigger", [&] {
    slot = ask_custom_trigger(trigger, context);
    has_answered = true;
  });
  Section section(*this);
  const Duration now = clock_.uptime();
  JobDetails& details = *job.details;
  details.asker = {};
  if (accepts_changes(job) && !details.is_question_outdated) {
    const Duration wait = details.trigger_backoff.after(has_answered);
    has_answered ? machine(job, now).answer(slot) : void(details.ask_at = now + wait);
    if (std::exchange(details.runs_after_answer, false)) machine(job, now).run_at_start();
    disarm(job);
  }
  settle(section, job, now);
}

[[gnu::always_inline]] void Scheduler::arm(JobRecord& job, Duration now) {
  JobView::Due due;
  if (job.owner == Owner::scheduler) [[likely]]
    due = machine(job, now).next_due();
  bool is_ready =
      job.progress.has_waiting() && (due.time <= now || (due.attempt && due.attempt->requested));
  if (job.details) [[unlikely]] {
    if (job.details->ask_at > now) due.time = std::min(due.time, job.details->ask_at);
    if (job.can_launch()) due.time = now, is_ready = true;
  }
  if (due.time == Slot::none) return;
  job.armed = true;
  const bool is_direct = !batches_default_jobs_ || (job.details && job.details->policy.route);
  const Entry entry{due.time, job.index, job.generation + (is_direct ? 1 : 0)};
  if (is_ready) [[unlikely]] {
    ready_.push(entry);
    return timer_.wake_at(ready_.plan_runners(now, clock_.granularity()));
  }
  timer_.queue.push(entry);
  timer_.wake_at(due.time);
}

[[gnu::always_inline]] void Scheduler::disarm(JobRecord& job) {
  if (!job.armed) return;
  job.armed = false;
  job.generation += 2;
  timer_.note_stale(jobs_.end(), [this](const Entry& entry) { return is_live(entry); });
}

void Scheduler::cancel(Section& section, JobRecord& job) noexcept {
  if (!job.is_live()) return;
  job.life = JobRecord::Life::cancelled;
  disarm(job);
  jobs_.forget_name(job);
  if (job.owner == Owner::delegate && delegate_) {
    section.defer([delegate = delegate_, name = job.name] { delegate->withdraw(name); });
  }
  section.request_stop(job.stop);
  for (ActiveRun* run = job.newest_run; run; run = run->older)
    section.request_stop(run->execution->stop_source());
  while (job.details && !job.details->launches.empty()) section.drop(job.take_launch());
  release_if_ended(section, job);
}

void Scheduler::release_if_ended(Section& section, JobRecord& job) noexcept {
  if (job.life != JobRecord::Life::cancelled || job.newest_run || job.is_being_asked()) return;
  job.life = JobRecord::Life::releasing;
  {
    const JobBody body = std::exchange(job.body, {});
    Trigger trigger;
    if (is<Trigger::Custom>(job.trigger)) std::swap(trigger, job.trigger);
    const auto route = job.details ? std::move(job.details->policy.route) : nullptr;
    section.unlock();
  }
  section.lock();
  job.life = JobRecord::Life::released;
  jobs_.review(job);
  announce_progress();
}

void Scheduler::stop() {
  Section stopping(*this);
  phase_ = Phase::stopped;
  timer_.queue.keep_only([this](const Entry& entry) {
    if (is_live(entry)) jobs_[entry.job].armed = false;
    return false;
  });
  stopping.unlock();
  for_each_job([this, now = clock_.uptime()](Section& section, JobRecord& job) {
    settle(section, job, now);
    return true;
  });
}

void Scheduler::stop_timer() noexcept {
  std::unique_lock lock(lock_);
  const auto alarm = std::move(timer_.alarm);
  lock.unlock();
}

void Scheduler::clear() noexcept {
  std::unique_lock lock(lock_);
  // Handles can outlive the App, and so its executors' contexts.
  const auto held = std::pair(std::move(delegate_), std::move(default_route_));
  lock.unlock();
  for_each_job([this](Section& section, JobRecord& job) {
    cancel(section, job);
    return true;
  });
}

}  // namespace mainspring::detail
