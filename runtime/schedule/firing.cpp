#include "schedule/scheduler.hpp"

#include "execute/pool.hpp"
#include "execute/route.hpp"

namespace mainspring::detail {

/// The task that an executor gets for one entry. Without one, it is a runner.
class Scheduler::Handover {
 public:
  static constexpr bool moves_quietly = true;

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
    Duration now = scheduler_->clock_.uptime();
    Section section(*scheduler_);
    scheduler_->serve(section, *entry_, now);
    while (JobRecord* surplus = scheduler_->jobs_.take_surplus())
      scheduler_->cancel(section, *surplus);
  }

  void refuse(Refusal reason) const noexcept {
    const Scoped inside(this_thread.route, route_.get());
    Section section(*scheduler_);
    if (entry_) return scheduler_->refuse(section, *entry_, reason);
    ReadyQueue& ready = scheduler_->ready_;
    const Duration now = scheduler_->clock_.uptime();
    ready.runner_refused(now);
    while (reason == Refusal::shut_down && !ready.batched().empty()) {
      scheduler_->refuse(section, ready.pop(), reason);
    }
    scheduler_->timer_.wake_at(ready.plan_runners(now, {}));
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
  constexpr std::size_t few_jobs = 8;
  const Scoped timer(this_thread.is_timer, true);
  Section section(*this);
  if (!timer_.alarm) return;
  timer_.begin_ring();
  InFlightCount& in_flight = environment_->tracker.in_flight;
  in_flight.enter();  // A stop must wait for what is on its way to an executor.
  const Duration now = read_clocks(section);
  section.flush();  // A step of the wall clock moves entries.
  // Setting the alarm for a lone job's next slot now saves its runner from waking this thread.
  Duration next = Duration::max();
  std::size_t taken = 0;
  timer_.queue.pop_due(now, [&](EntryList due) {
    for (ready_.splice_if_plain(due); !due.empty();) {
      const Entry entry = due.pop(chunks_);
      ready_.push(entry);
      if (++taken > few_jobs || !is_live(entry)) continue;
      const Duration slot = machine(jobs_[entry.job], now).following_slot();
      if (slot > now) next = std::min(next, slot);
    }
  });
  next = std::min(next, ready_.plan_runners(now, clock_.granularity()));

  timer_.end_ring(now, next);
  section.unlock();
  in_flight.leave();
}

void Scheduler::hand_over(Section& section) noexcept {
  // An inline executor comes back here. The outer call goes on with the rest.
  thread_local const Scheduler* handing_over = nullptr;
  if (handing_over == this) return;
  const Scoped guard(handing_over, this);
  const Scoped timer(this_thread.is_timer, true);

  while (ready_.has_handover()) {
    const std::optional<Entry> entry = ready_.take_handover();
    if (entry && !is_live(*entry)) continue;
    std::shared_ptr<Route> route = entry ? jobs_[entry->job].policy().route : nullptr;
    if (!route) route = default_route_;
    Handover handover(*this, route, entry);
    section.unlock_only();
    Task task = entry ? Task(std::move(handover)) : Task(Runner{std::move(handover)});
    try {
      entry ? route->executor()->execute(std::move(task))
            : route->pool()->execute_exempt(std::move(task));
    } catch (...) {
      if (!entry) environment_->tracker.reporter.report("the scheduler", std::current_exception());
    }
    // If the executor threw, or just left it.
    task.refuse(Refusal::rejected);  // NOLINT(bugprone-use-after-move)
    route.reset();
    section.lock();
  }
}

[[gnu::always_inline]] void Scheduler::prefetch_ready() const noexcept {
  constexpr std::uint32_t distance = 4;
  const Entry* later = ready_.batched().ahead(2 * distance);
  if (!later) return;
  prefetch_to_write(jobs_[later->job]);
  __builtin_prefetch(JobCall::object_of(jobs_[ready_.batched().ahead(distance)->job].body));
}

void Scheduler::work_through_ready() noexcept {
  Duration now = clock_.uptime();
  Section section(*this);
  if (ready_.runner_started(now)) timer_.wake_at(now + clock_.granularity());
  for (; !ready_.batched().empty(); section.flush()) {
    prefetch_ready();
    serve(section, ready_.pop(), now);
  }
  ready_.runner_ended();
  while (JobRecord* surplus = jobs_.take_surplus()) cancel(section, *surplus);
}

[[gnu::always_inline]] void Scheduler::serve(Section& section, const Entry& entry,
                                             Duration& now) noexcept {
  if (!environment_->tracker.admits_queued()) [[unlikely]]
    return refuse(section, entry, Refusal::shut_down);
  if (!is_live(entry)) return;
  JobRecord& job = jobs_[entry.job];
  job.armed = false;
  // `now` is from the end of this thread's last run, which may be before the entry was due.
  if (now < entry.due) now = clock_.uptime();
  ActiveRun* run = begin_run(section, job, now);
  // A job without options can start nothing else meanwhile.
  if (!run || job.details || !effects_.empty()) [[unlikely]]
    settle(section, job, now);
  if (!run) return;

  std::shared_ptr<FutureCore> result;
  {
    const CurrentRun::Scope scope(*run->execution);
    section.unlock();
    JobCall body(job.body);
    result = run->execution->invoke(body);
  }
  if (!result) [[likely]] {
    now = end_run(section, *run);
    return;
  }
  end_run_later(*run, *std::exchange(result, nullptr));
  now = clock_.uptime();
  section.lock();
}

[[gnu::always_inline]] ActiveRun* Scheduler::begin_run(Section& section, JobRecord& job,
                                                       Duration now) {
  ActiveRun& run = runs_.begin(job);
  if (!run.execution) [[unlikely]]
    run.execution.emplace(*environment_, job.name);
  Execution& execution = *run.execution;
  execution.name = &job.name;
  execution.job = &job;
  execution.chain = JobCall::chain_of(job.body);
  execution.started = now;
  if (job.details) [[unlikely]]
    execution.timeout = job.details->policy.options.timeout;
  if (job.can_launch()) [[unlikely]] {
    if (admit_launch(section, run)) return &run;
  } else if (job.owner == Owner::scheduler && machine(job, now).begin(run.attempt)) [[likely]] {
    execution.lateness = run.attempt.lateness(now);
    execution.run.scheduled_time = run.attempt.slot;
    execution.run.attempt = run.attempt.number;
    execution.run.missed = run.attempt.missed;
    execution.stop.swap(job.stop);
    return &run;
  }
  run.execution.reset();
  runs_.end(run);
  return nullptr;
}

bool Scheduler::admit_launch(Section& section, ActiveRun& run) {
  std::shared_ptr<Launch> launch = run.job->take_launch();
  const std::optional<Duration> lateness = launch->admit();
  if (!lateness) return section.drop(std::move(launch)), false;
  ++run.job->progress.running;
  run.attempt = {.slot = launch->run.scheduled_time, .requested = true};
  run.execution->lateness = *lateness;
  run.execution->run = launch->run;
  run.execution->stop = launch->stop;
  run.launch = std::move(launch);
  return true;
}

void Scheduler::end_run_later(ActiveRun& run, FutureCore& result) noexcept {
  environment_->tracker.in_flight.enter();
  result.when_ready(make_continuation([self = shared_from_this(), &run] {
    {
      const Scoped inside(this_thread.route, self->default_route_.get());
      Section section(*self, std::defer_lock);
      self->end_run(section, run);
    }
    self->environment_->tracker.in_flight.leave();
  }));
}

[[gnu::always_inline]] Duration Scheduler::end_run(Section& section, ActiveRun& run) noexcept {
  if (run.launch || !run.execution->is_uneventful()) [[unlikely]]
    return end_eventful_run(section, run);
  const Duration now = clock_.uptime();
  section.lock();
  machine(*run.job, now).succeed(run.attempt, *run.execution->started, now);
  if (run.execution->stop.stop_possible()) run.job->stop = std::move(run.execution->stop);
  forget_run(section, run, now);
  return now;
}

Duration Scheduler::end_eventful_run(Section& section, ActiveRun& run) noexcept {
  JobRecord& job = *run.job;
  Execution& execution = *run.execution;
  const bool is_launched = run.launch != nullptr;
  Outcome outcome = execution.end();
  const Duration now = clock_.uptime();
  section.lock();
  machine(job, now).record(run.attempt, outcome, *execution.started, now);
  if (outcome.error || run.launch || execution.is_heard()) {
    // The run still counts as running, so that listeners hear of one job's runs in order.
    run.is_recorded = true;
    const CurrentRun::Scope scope(execution);
    section.unlock();
    if (outcome.error) environment_->tracker.reporter.report(job.name, outcome.error);
    execution.publish_end(outcome);
    if (run.launch) std::exchange(run.launch, nullptr)->end(&outcome);
    section.lock();
  }
  if (is_launched) {
    --job.progress.running;
  } else {
    if (!outcome.timed_out) job.stop.swap(execution.stop);
    machine(job, now).release(run.attempt, outcome, now);
  }
  run.execution.reset();
  // An exception's destructor is a user's code.
  if (outcome.error) section.defer([error = std::move(outcome.error)] {});
  forget_run(section, run, now);
  return now;
}

[[gnu::always_inline]] void Scheduler::forget_run(Section& section, ActiveRun& run,
                                                  Duration now) noexcept {
  JobRecord& job = *run.job;
  runs_.end(run);
  if (job.armed && job.progress.has_waiting()) disarm(job);
  settle(section, job, now);
}

void Scheduler::refuse(Section& section, const Entry& entry, Refusal reason) noexcept {
  if (!is_live(entry)) return;
  JobRecord& job = jobs_[entry.job];
  job.armed = false;
  const Duration now = clock_.uptime();
  if (job.can_launch()) {  // Its delegate will run it elsewhere or later.
    section.drop(job.take_launch());
  } else if (job.owner == Owner::scheduler) {
    machine(job, now).refuse(reason == Refusal::shut_down ? SkipReason::stopped
                                                          : SkipReason::rejected);
  }
  settle(section, job, now);
}

}  // namespace mainspring::detail
