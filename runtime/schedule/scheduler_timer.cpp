#include "schedule/scheduler.hpp"

#include "execute/pool.hpp"
#include "execute/route.hpp"
#include "execute/this_thread.hpp"

namespace mainspring::detail {
namespace {

using namespace std::chrono_literals;

// Runners that take longer than this for each job are probably blocked, and get company.
constexpr Duration slow_job = 10us;
// A smaller difference between the clocks is noise from reading them.
constexpr Duration clock_noise = 100us;
constexpr Duration retry_after_refusal = 100ms;
constexpr std::size_t few_jobs = 8;
constexpr std::uint32_t prefetch_distance = 5;

}  // namespace

/// The task that an executor gets for one entry. Without one, it works through the ready list.
class Scheduler::Handover {
 public:
  Handover(Scheduler& scheduler, std::shared_ptr<Route> route, std::optional<Entry> entry) noexcept
      : scheduler_(&scheduler), route_(std::move(route)), entry_(entry) {
    route_->tracker().in_flight.enter();
  }
  Handover(Handover&&) noexcept = default;
  ~Handover() {
    if (!route_) return;
    WorkTracker& tracker = route_->tracker();
    route_.reset();
    tracker.in_flight.leave();
  }

  void operator()() const noexcept {
    const Scoped inside(this_thread.route, route_.get());
    if (!entry_) return scheduler_->work_through_ready();
    Duration now = scheduler_->clock_->uptime();
    Lock lock(scheduler_->lock_);
    scheduler_->serve(lock, *entry_, now);
    scheduler_->hand_over(lock);
    scheduler_->forget_oldest_finished(lock);
  }

  void refuse(Refusal reason) const noexcept {
    const Scoped inside(this_thread.route, route_.get());
    Lock lock(scheduler_->lock_);
    entry_ ? scheduler_->refuse(lock, *entry_, reason) : scheduler_->refuse_runner(lock, reason);
    scheduler_->hand_over(lock);
  }

 private:
  Scheduler* scheduler_;
  std::shared_ptr<Route> route_;
  std::optional<Entry> entry_;
};

struct Scheduler::Runner : Handover {
  static constexpr bool is_exempt = true;
};

void Scheduler::ring() noexcept {
  const Scoped timer(this_thread.is_timer, true);
  Lock lock(lock_);
  alarm_at_ = Duration::min();  // Nobody need set the alarm: the end of this does.
  tracker_->in_flight.enter();  // A stop must wait for what is on its way to an executor.
  const Duration now = read_clocks(lock);
  // Setting the alarm for a lone job's next slot now saves its runner from waking this thread.
  Duration next = Duration::max();
  std::size_t taken = 0;
  const auto take = [&](const Entry& entry) {
    make_ready(entry);
    if (++taken > few_jobs || entry.extra || !is_live(entry)) return;
    const JobRecord& job = jobs_[entry.job];
    const Duration slot = timetable(job).after(job.slot);
    if (slot != Slot::none && slot - from_uptime(job) > now)
      next = std::min(next, slot - from_uptime(job));
  };
  by_uptime_.pop_due(now, take);
  by_wall_clock_.pop_due(now + wall_offset_, take);
  want_runners(now);
  hand_over(lock);
  expire_timeouts(lock, now);

  next = std::min(next, by_uptime_.earliest());
  if (by_wall_clock_.size() != 0) next = std::min(next, by_wall_clock_.earliest() - wall_offset_);
  if (const ActiveRun* run = runs_.most_urgent()) next = std::min(next, run->deadline);
  if (!ready_.empty() && runners_.queued == 0) next = std::min(next, runners_.not_before);
  alarm_at_ = Duration::max();
  wake_at(std::max(next, now + clock_->granularity()));
  tracker_->in_flight.leave();
}

void Scheduler::wake_at(Duration uptime) noexcept {
  if (uptime >= alarm_at_ || !alarm_) return;
  alarm_at_ = uptime;
  alarm_->set(uptime);
}

Duration Scheduler::read_clocks(Lock& lock) {
  const Duration before = clock_->uptime();
  const Duration wall = clock_->now().time_since_epoch();
  const Duration now = clock_->uptime();
  // The offset errs low, so that nothing on the wall clock is early.
  if (wall_offset_ <= wall - before && wall_offset_ >= wall - now - clock_noise) return now;
  const Duration step = wall - now - wall_offset_;
  wall_offset_ += step;
  wake_at(now);
  if (std::chrono::abs(step) >= 1s) correct_for_step(lock, step, now);
  return now;
}

void Scheduler::correct_for_step(Lock& lock, Duration step, Duration now) {
  const bool starts_over = -step >= clock_correction;
  for (std::size_t index = 0; index < jobs_.end(); ++index) {
    JobRecord& job = jobs_[index];
    if (!job.begun || job.cancelled || job.delegated) continue;
    const bool awaits_start =
        job.runs == 0 && job.active_runs == 0 && job.policy().options.start_at;
    if (job.on_wall_clock ? !starts_over : !awaits_start) continue;
    const Pin pin(*this, lock, job);
    if (job.details) job.details->last_slot.reset();
    plan_first_slot(lock, job, now);
  }
  const Unlocked unlocked(lock);
  const auto size = std::chrono::round<std::chrono::seconds>(std::chrono::abs(step));
  tracker_->reporter.log(LogLevel::warning,
                         std::string("the wall clock stepped ") +
                             (step < Duration::zero() ? "back" : "forward") + " by " +
                             format_duration(size) +
                             (starts_over ? "; cron schedules start over from the new time" : ""));
}

void Scheduler::arm(JobRecord& job) {
  if (job.armed || job.paused || job.cancelled || job.slot == Slot::none) return;
  const JobPolicy& policy = job.policy();
  if (phase_ != Phase::running || places_taken(job) >= policy.options.max_concurrent) return;
  Duration due = job.slot;
  if (job.details) due += timetable(job).jitter(job.slot, jitter_seed_ + job.index);
  (job.on_wall_clock ? by_wall_clock_ : by_uptime_).push(entry_of(job, due, false));
  job.armed = true;
  wake_at(due - from_uptime(job));
}

void Scheduler::disarm(JobRecord& job) {
  ++job.slot_generation;
  if (!job.armed) return;
  job.armed = false;
  // Stale entries go when they are due, or here once they could outnumber the rest.
  constexpr std::size_t always_tolerated = 1024;
  if (++disarmed_ < always_tolerated + (by_uptime_.size() + by_wall_clock_.size()) / 2) return;
  disarmed_ = 0;
  for (DueQueue* queue : {&by_uptime_, &by_wall_clock_}) {
    queue->keep_only([this](const Entry& entry) { return is_live(entry); });
  }
}

void Scheduler::arm_extra(JobRecord& job, Duration due, Duration now) {
  const Entry entry = entry_of(job, due, true);
  if (due > now) {
    by_uptime_.push(entry);
    return wake_at(due);
  }
  make_ready(entry);
  if (!entry.direct) want_runners(now);
}

Entry Scheduler::entry_of(const JobRecord& job, Duration due, bool extra) const noexcept {
  Entry entry{.due = due,
              .job = job.index & ((1U << 30) - 1),
              .direct = !batches_default_jobs_,
              .extra = extra,
              .generation = extra ? job.extra_generation : job.slot_generation};
  if (job.details && job.details->policy.route) entry.direct = true;
  return entry;
}

void Scheduler::make_ready(const Entry& entry) {
  (entry.direct ? outbox_ : ready_).push(entry, chunks_);
}

void Scheduler::want_runners(Duration now) {
  if (ready_.empty() || runners_.queued != 0) return;
  if (now < runners_.not_before) return wake_at(runners_.not_before);
  const Duration effort = (now - std::exchange(runners_.last_look, now)) * runners_.working;
  if (effort < slow_job * std::exchange(runners_.progress, 0) && runners_.working != 0) {
    return wake_at(now + clock_->granularity());
  }
  // Doubling reaches a large pool's maximum quickly. Where time stands still, order matters more.
  const bool doubles = effort > Duration::zero() && ready_.ahead(1) != nullptr;
  runners_.to_post = runners_.queued = doubles ? runners_.working : 1;
}

void Scheduler::post_to_executors(Lock& lock) noexcept {
  // An inline executor comes back here. The outer call goes on with the rest.
  thread_local const Scheduler* handing_over = nullptr;
  if (handing_over == this) return;
  const Scoped guard(handing_over, this);
  const Scoped timer(this_thread.is_timer, true);

  while (runners_.to_post != 0 || !outbox_.empty()) {
    std::optional<Entry> entry;
    std::shared_ptr<Route> route;
    if (runners_.to_post != 0) {
      --runners_.to_post;
    } else if (entry = outbox_.pop(chunks_); is_live(*entry)) {
      route = jobs_[entry->job].policy().route;
    } else {
      continue;
    }
    if (!route) route = default_route_;
    Handover handover(*this, route, entry);
    Task task = entry ? Task(std::move(handover)) : Task(Runner{std::move(handover)});
    const Unlocked unlocked(lock);
    try {
      entry ? route->executor()->execute(std::move(task))
            : route->pool()->execute_exempt(std::move(task));
    } catch (...) {
      if (!entry) tracker_->reporter.report("the scheduler", std::current_exception());
    }
    // If the executor threw, or just left it. This takes the lock.
    task.refuse(Refusal::rejected);  // NOLINT(bugprone-use-after-move)
    route.reset();
  }
}

void Scheduler::work_through_ready() noexcept {
  Duration now = clock_->uptime();
  Lock lock(lock_);
  --runners_.queued;
  ++runners_.working;
  runners_.last_look = now;
  runners_.progress = 0;
  // If the first job blocks, the timer must find the others waiting.
  if (ready_.ahead(1) != nullptr && runners_.queued == 0) wake_at(now + clock_->granularity());
  while (!ready_.empty()) {
    if (const Entry* later = ready_.ahead(2 * prefetch_distance)) {
      prefetch_to_write(jobs_[later->job]);
      __builtin_prefetch(jobs_[ready_.ahead(prefetch_distance)->job].body.subject());
    }
    ++runners_.progress;
    serve(lock, ready_.pop(chunks_), now);
    hand_over(lock);
  }
  --runners_.working;
  forget_oldest_finished(lock);
}

void Scheduler::refuse_runner(Lock& lock, Refusal reason) noexcept {
  --runners_.queued;
  while (reason == Refusal::shut_down && !ready_.empty()) refuse(lock, ready_.pop(chunks_), reason);
  if (ready_.empty()) return;
  runners_.not_before = clock_->uptime() + retry_after_refusal;
  wake_at(runners_.not_before);
}

void Scheduler::expire_timeouts(Lock& lock, Duration now) {
  while (runs_.most_urgent() && runs_.most_urgent()->deadline <= now) {
    ActiveRun& run = *runs_.most_urgent();
    JobRecord& job = *run.job;
    JobEvent event = event_of(run, JobEvent::Kind::timed_out, now);
    const std::string message = "timed out after " + format_duration(run.deadline - run.started);
    event.error = std::make_exception_ptr(Error(message));
    run.timed_out = true;
    runs_.clear_deadline(run);
    ++job.need_details().counts.timeouts;
    job.details->last_error = message;
    std::stop_source stop = run.stop;

    const Pin pin(*this, lock, job);
    const Unlocked unlocked(lock);
    events_.publish(event);
    stop.request_stop();
  }
}

}  // namespace mainspring::detail
