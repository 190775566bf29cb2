#pragma once

#include "schedule/active_runs.hpp"
#include "schedule/job_timer.hpp"
#include "schedule/ready_queue.hpp"

namespace mainspring::detail {

/// Drives the JobMachine of each job that is in memory, and runs what a delegate has claimed. Every
/// public member is safe from any thread.
///
/// A job with something to start has one entry, which goes from the JobTimer through the ReadyQueue
/// to an executor. A slot is taken only when its run starts, under the one lock, so a pause, a
/// change or a cancel cannot lose a race with a firing.
class Scheduler final : public JobRunner, public std::enable_shared_from_this<Scheduler> {
 public:
  explicit Scheduler(std::shared_ptr<RunEnvironment> environment);

  /// Adds a job that does nothing until `start_job`. Throws Error.
  Job add(std::string name, Trigger trigger, JobBody body, JobPolicy policy);
  /// Starts the job now, or with the scheduler.
  void start_job(const Job& handle);
  /// Gives a job what its program now declares. An empty `trigger` keeps the one that it has.
  void redeclare(const Job& handle, std::optional<Trigger> trigger, JobPolicy policy);
  [[nodiscard]] std::optional<Job> find(std::string_view name);
  /// All of them, unless there are many more than `enough`.
  [[nodiscard]] std::vector<Job> jobs(std::size_t enough = JobTable::max_jobs);
  [[nodiscard]] JobPolicy policy_of(const Job& job) override;
  [[nodiscard]] bool is_cancelled(const Job& job) override;
  [[nodiscard]] std::vector<std::string> running_jobs();

  /// Before `start`.
  void set_delegate(std::shared_ptr<Delegate> delegate);
  void launch(const Job& handle, std::shared_ptr<Launch> launch) override;
  void ask_for_delegate(const Job& handle, const std::function<void()>& ask) override;
  void set_finished(const Job& handle, bool has_finished) override;
  void report(const Job& handle, const JobEffect& effect) override;

  /// Makes `launch` possible. Only the first call counts.
  void connect(std::shared_ptr<Route> default_route);
  /// After `connect`.
  void start();
  /// No further slot is handed over.
  void stop();
  /// Once nothing runs: ends the timer. The jobs' statuses stay.
  void stop_timer() noexcept;
  /// Cancels every job, and lets go of all that users gave.
  void clear() noexcept;

 private:
  friend class mainspring::Job;
  enum class Phase { created, running, stopped };
  using Owner = JobRecord::Owner;
  class Section;
  class Handover;
  struct Runner;

  // scheduler.cpp: what keeps a job's entry in step with its state.

  Job handle(JobRecord& job);
  [[nodiscard]] bool accepts_changes(const JobRecord& job) const noexcept {
    return job.is_live() && phase_ != Phase::stopped;
  }
  [[nodiscard]] bool is_live(const Entry& entry) const noexcept {
    return entry.stamp / 2 == jobs_[entry.job].generation / 2;
  }
  [[nodiscard, gnu::always_inline]] JobMachine machine(JobRecord& job, Duration now) noexcept {
    const JobPolicy& policy = job.policy();
    return {job.progress,
            {job.trigger, policy.options, policy.calendar.get(), jitter_seed_ + job.index},
            {now, timer_.wall_offset()},
            effects_};
  }
  /// Releases the lock now and then, so that it stays short. Ends when `visit` returns false.
  void for_each_job(const std::function<bool(Section&, JobRecord&)>& visit);
  /// Returns the uptime, and has the jobs follow a step of the wall clock.
  Duration read_clocks(Section& section);
  void follow_step(Duration step);
  void begin_job(Section& section, JobRecord& job, Duration now);
  void declare(Section& section, JobRecord& job);
  void set_trigger(JobRecord& job, Trigger& trigger, Duration now);
  /// After any event: defers its effects, and arms whatever the job can do next.
  void settle(Section& section, JobRecord& job, Duration now);
  void settle_unusual(Section& section, JobRecord& job, Duration now);
  /// With no lock held.
  void carry_out(const JobEffect& effect, std::string_view job) const noexcept;
  void arm(JobRecord& job, Duration now);
  void disarm(JobRecord& job);
  void ask_trigger(const Job& handle, const Trigger& trigger, const TriggerContext& context);
  // These two release the lock for a while.
  void cancel(Section& section, JobRecord& job) noexcept;
  void release_if_ended(Section& section, JobRecord& job) noexcept;

  // firing.cpp: from the alarm to the end of a run.

  void ring() noexcept;
  void hand_over(Section& section) noexcept;
  void prefetch_ready() const noexcept;
  /// The definitions that a plain firing passes through are `always_inline`, which takes a third
  /// off its instructions in a unity build. `flatten` would follow virtual calls, and then GCC does
  /// not finish.
  void work_through_ready() noexcept;
  /// Runs what `entry` stands for, if anything. Keeps `now` up to date.
  void serve(Section& section, const Entry& entry, Duration& now) noexcept;
  void refuse(Section& section, const Entry& entry, Refusal reason) noexcept;
  ActiveRun* begin_run(Section& section, JobRecord& job, Duration now);
  bool admit_launch(Section& section, ActiveRun& run);
  void end_run_later(ActiveRun& run, FutureCore& result) noexcept;
  /// Takes the lock, and returns the uptime.
  Duration end_run(Section& section, ActiveRun& run) noexcept;
  Duration end_eventful_run(Section& section, ActiveRun& run) noexcept;
  void forget_run(Section& section, ActiveRun& run, Duration now) noexcept;

  const std::shared_ptr<RunEnvironment> environment_;
  Clock& clock_;
  const std::uint64_t jitter_seed_;

  AdaptiveMutex lock_;
  Phase phase_ = Phase::created;
  std::shared_ptr<Delegate> delegate_;
  std::shared_ptr<Route> default_route_;
  bool batches_default_jobs_ = false;
  JobTable jobs_;
  ChunkPool chunks_;
  JobTimer timer_{clock_, chunks_};
  ReadyQueue ready_{chunks_};
  ActiveRuns runs_;
  /// From a JobMachine to `settle`.
  std::vector<JobEffect> effects_;
};

/// Holds the scheduler's lock. User code never runs under it: that is deferred until `unlock`.
class Scheduler::Section {
 public:
  explicit Section(Scheduler& scheduler) noexcept : scheduler_(scheduler) { lock(); }
  Section(Scheduler& scheduler, std::defer_lock_t /*tag*/) noexcept : scheduler_(scheduler) {}
  Section(const Section&) = delete;
  [[gnu::always_inline]] ~Section() {
    if (is_locked_) unlock();
  }

  void defer(Task action) { deferred_.push_back(std::move(action)); }
  void drop(std::shared_ptr<Launch> launch) {
    defer([dropped = std::move(launch)] { dropped->end(nullptr); });
  }
  void request_stop(std::stop_source source) {
    if (source.stop_possible())
      defer([stop = std::move(source)]() mutable { stop.request_stop(); });
  }

  void lock() noexcept {
    scheduler_.lock_.lock();
    is_locked_ = true;
  }
  /// Hands over what is ready, and runs what was deferred. Throws what that throws.
  void unlock() {
    if (scheduler_.ready_.has_handover()) [[unlikely]]
      scheduler_.hand_over(*this);
    unlock_only();
    if (!deferred_.empty()) [[unlikely]]
      run_deferred();
  }
  void unlock_only() noexcept {
    is_locked_ = false;
    scheduler_.lock_.unlock();
  }
  /// Does what `unlock` would, and goes on under the lock.
  void flush() {
    if (deferred_.empty() && !scheduler_.ready_.has_handover()) return;
    unlock();
    lock();
  }

 private:
  [[gnu::noinline]] void run_deferred() {
    for (Task& action : std::exchange(deferred_, {})) action();
  }

  Scheduler& scheduler_;
  bool is_locked_ = false;
  std::vector<Task> deferred_;
};

}  // namespace mainspring::detail
