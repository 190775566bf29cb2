#pragma once

#include <mainspring/clock.hpp>
#include "base/spin_lock.hpp"
#include "execute/work_tracker.hpp"
#include "schedule/active_runs.hpp"
#include "schedule/delegate.hpp"
#include "schedule/due_queue.hpp"
#include "schedule/event_bus.hpp"
#include "schedule/job_table.hpp"

#include <thread>

namespace mainspring::detail {

/// Runs jobs when they are due. Every public member is safe from any thread.
///
/// A job's next slot is an entry in a due queue, and one alarm rings for the earliest. The timer
/// moves what is due to the `ready_` list, which *runners* on the default pool work through: one at
/// first, and more only while the list is stalled. A job with an executor of its own gets a task
/// there instead. Either way a slot is taken only when its run starts, under the one lock, so a
/// pause, a change or a cancel cannot lose a race with a firing.
///
/// No user code runs under the lock. A member that takes a `Lock&` may release it for a while.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  Scheduler(std::shared_ptr<Clock> clock, std::shared_ptr<WorkTracker> tracker);

  /// Adds a job that does nothing until `start_job`. Throws Error.
  Job add(std::string name, Trigger trigger, JobBody body, JobPolicy policy);
  /// Starts the job now, or with the scheduler.
  void start_job(const Job& job);
  /// Gives a job what its program now declares. An empty `trigger` keeps the one that it has.
  void redeclare(const Job& handle, std::optional<Trigger> trigger, JobPolicy policy);
  [[nodiscard]] std::optional<Job> find(std::string_view name);
  /// All of them, unless there are many more than `enough`.
  [[nodiscard]] std::vector<Job> jobs(std::size_t enough = JobTable::max_jobs);
  [[nodiscard]] JobPolicy policy_of(const Job& job) const;
  /// Whether this thread is running the job, or asking its trigger.
  [[nodiscard]] bool is_inside(const Job& handle) const;

  /// Before `start`.
  void set_delegate(std::shared_ptr<Delegate> delegate);
  /// Runs a job for a delegate or a test. `run.done` is called once, with no lock held, whatever
  /// happens.
  void launch(const Job& handle, ExtraRun run);
  /// Calls `ask`, which asks the job's custom trigger, unless the job is cancelled. Reports what it
  /// throws. `cancel_and_wait` waits for it.
  void ask_for_delegate(const Job& handle, const std::function<void()>& ask);
  /// For a delegate whose job has run out of slots: cancels it, unless it has another handle.
  bool forget_if_unused(const Job& job) noexcept;

  /// Makes `launch` possible. Only the first call counts.
  void connect(std::shared_ptr<Route> default_route);
  /// After `connect`.
  void start();
  /// No further slot is handed over, and every run is asked to stop.
  void stop();
  /// Once nothing runs: ends the timer. The jobs' statuses stay.
  void stop_timer() noexcept;
  /// Cancels every job, and lets go of all that users gave.
  void clear() noexcept;
  [[nodiscard]] std::vector<std::string> running_jobs() const;

  [[nodiscard]] EventBus& events() noexcept { return events_; }

 private:
  friend class mainspring::Job;
  using Lock = std::unique_lock<SpinLock>;
  enum class Phase { created, running, stopped };
  class Pin;
  class Handover;
  struct Runner;

  // scheduler_jobs.cpp: a job's record, from `add` until it is reused.

  Job handle(JobRecord& job);
  void unpin(JobRecord& job) noexcept {
    if (--job.pins == 0 && job.slot == Slot::none) [[unlikely]]
      shelve(job);
  }
  /// For a job without a slot, which nothing refers to any more.
  [[gnu::noinline]] void shelve(JobRecord& job) noexcept;
  [[nodiscard]] static bool has_finished(const JobRecord& job) noexcept;
  /// For a thread that runs jobs, because it destroys what they captured.
  [[gnu::noinline]] void forget_oldest_finished(Lock& lock) noexcept;
  void cancel(Lock& lock, JobRecord& job) noexcept;
  [[gnu::noinline]] void release_if_ended(Lock& lock, JobRecord& job) noexcept;
  void wait_until_ended(const Job& job);
  void purge(JobRecord& job);

  // scheduler_control.cpp: starting, changing and stopping.

  void begin_job(Lock& lock, JobRecord& job, Duration now);
  void declare(Lock& lock, JobRecord& job);
  void plan_first_slot(Lock& lock, JobRecord& job, Duration now);
  void apply_new_bounds(Lock& lock, JobRecord& job, Duration now);
  void set_trigger(Lock& lock, JobRecord& job, Trigger& trigger);
  void add_requested_run(JobRecord& job, Duration now);
  [[nodiscard]] bool accepts_changes(const JobRecord& job) const noexcept;
  /// Makes a change through the job's delegate if it has one, and else here.
  template <class Shared, class Local>
  bool change(JobRecord& job, Shared shared, Local local);
  bool set_paused(JobRecord& job, bool paused);
  bool run_now(JobRecord& job);
  bool reschedule(JobRecord& job, Trigger trigger);

  // scheduler_status.cpp

  [[nodiscard]] JobStatus status(const JobRecord& job) const;
  [[nodiscard]] std::optional<TimePoint> next_run(const JobRecord& job) const;

  // scheduler_timer.cpp: from a due time to an executor.

  void ring() noexcept;
  /// Reads both clocks, and deals with a step of the wall clock. Returns the uptime.
  Duration read_clocks(Lock& lock);
  void correct_for_step(Lock& lock, Duration step, Duration now);
  void wake_at(Duration uptime) noexcept;
  void arm(JobRecord& job);
  void disarm(JobRecord& job);
  [[gnu::noinline]] void arm_extra(JobRecord& job, Duration due, Duration now);
  [[nodiscard]] Entry entry_of(const JobRecord& job, Duration due, bool extra) const noexcept;
  [[nodiscard]] bool is_live(const Entry& entry) const noexcept {
    const JobRecord& job = jobs_[entry.job];
    return entry.generation == (entry.extra ? job.extra_generation : job.slot_generation);
  }
  void make_ready(const Entry& entry);
  void want_runners(Duration now);
  void hand_over(Lock& lock) noexcept {
    if (!outbox_.empty() || runners_.to_post != 0) post_to_executors(lock);
  }
  [[gnu::noinline]] void post_to_executors(Lock& lock) noexcept;
  /// In a unity build, all of a plain firing is inlined into this.
  [[gnu::flatten]] void work_through_ready() noexcept;
  void refuse_runner(Lock& lock, Refusal reason) noexcept;
  void expire_timeouts(Lock& lock, Duration now);

  // scheduler_run.cpp: one run, from its entry to the job's next slot.

  /// Runs what `entry` stands for, if anything. Keeps `now` up to date.
  void serve(Lock& lock, const Entry& entry, Duration& now) noexcept;
  [[gnu::noinline]] void refuse(Lock& lock, const Entry& entry, Refusal reason) noexcept;
  Timetable::Decision pass_slot(JobRecord& job, Duration jitter, Duration now);
  ActiveRun* take_slot(Lock& lock, JobRecord& job, Duration jitter, Duration now);
  [[gnu::noinline]] ActiveRun* take_extra(Lock& lock, JobRecord& job, Duration now);
  ActiveRun& activate(JobRecord& job, Duration now,
                      std::stop_source stop = std::stop_source(std::nostopstate));
  [[gnu::noinline]] void announce_start(Lock& lock, const ActiveRun& run);
  [[gnu::noinline]] void finish_later(Lock& lock, ActiveRun& run, Future<void> result);
  void finish(Lock& lock, ActiveRun& run, const std::exception_ptr& error, Duration now) noexcept;
  [[gnu::noinline]] void announce_end(Lock& lock, ActiveRun& run, const RunOutcome& outcome,
                                      Duration now);
  /// Arms whatever the job can do next.
  void rearm(Lock& lock, JobRecord& job, Duration now);
  [[gnu::noinline]] void plan_after_runs(Lock& lock, JobRecord& job, Duration now);
  void ask_trigger(Lock& lock, JobRecord& job, Duration now);
  [[gnu::noinline]] void skip(Lock& lock, JobRecord& job, TimePoint slot, std::int64_t count,
                              SkipReason reason);
  void drop_extras(Lock& lock, JobRecord& job, std::optional<SkipReason> reason,
                   const std::function<bool(const ExtraRun&)>& chosen);
  [[nodiscard]] JobEvent event_of(const ActiveRun& run, JobEvent::Kind kind, Duration now) const;

  /// What turns a time on the job's own clock into the wall clock's, and uptime into the job's.
  [[nodiscard]] Duration to_wall(const JobRecord& job) const noexcept {
    return job.on_wall_clock ? Duration::zero() : wall_offset_;
  }
  [[nodiscard]] Duration from_uptime(const JobRecord& job) const noexcept {
    return wall_offset_ - to_wall(job);
  }
  [[nodiscard]] Timetable timetable(const JobRecord& job) const noexcept {
    const JobPolicy& policy = job.policy();
    return {job.trigger, policy.options, policy.calendar.get(), to_wall(job)};
  }
  /// Runs that are going on, and retries that wait: what `max_concurrent` limits.
  [[nodiscard]] static int places_taken(const JobRecord& job) noexcept {
    int taken = job.active_runs;
    if (!job.details) return taken;
    for (const ExtraRun& extra : job.details->extra_runs) {
      taken += extra.kind == ExtraRun::Kind::retry ? 1 : 0;
    }
    return taken;
  }

  /// Replaced only by `clear`, when no run is left to use it outside the lock.
  std::shared_ptr<Clock> clock_;
  const std::shared_ptr<WorkTracker> tracker_;
  const std::uint64_t jitter_seed_;
  EventBus events_;

  mutable SpinLock lock_;
  Phase phase_ = Phase::created;
  JobTable jobs_;
  std::shared_ptr<Delegate> delegate_;
  std::shared_ptr<Route> default_route_;
  bool batches_default_jobs_ = false;

  /// The wall clock less the uptime. Only a step changes it.
  Duration wall_offset_;
  std::unique_ptr<Clock::Alarm> alarm_;
  Duration alarm_at_ = Duration::max();

  ChunkPool chunks_;
  DueQueue by_uptime_{chunks_}, by_wall_clock_{chunks_};
  /// Entries made stale since the queues were last swept.
  std::size_t disarmed_ = 0;
  EntryList ready_;
  /// Due entries that still have to be given to their own executors.
  EntryList outbox_;

  struct Runners {
    std::size_t to_post = 0, queued = 0, working = 0;
    /// Entries that they have taken since `last_look`.
    std::uint64_t progress = 0;
    Duration last_look{};
    /// After the pool has refused one.
    Duration not_before = Duration::min();
  } runners_;

  ActiveRuns runs_;
  /// The indexes of jobs that had finished when their last handle went, oldest first.
  std::deque<std::uint32_t> finished_;
};

/// Keeps a record from being reused while the lock is released. The lock is held at both ends.
class Scheduler::Pin {
 public:
  Pin(Scheduler& scheduler, Lock& lock, JobRecord& job) noexcept
      : scheduler_(scheduler), lock_(lock), job_(job) {
    ++job_.pins;
  }
  Pin(const Pin&) = delete;
  ~Pin() {
    if (!lock_.owns_lock()) lock_.lock();
    scheduler_.unpin(job_);
  }

 private:
  Scheduler& scheduler_;
  Lock& lock_;
  JobRecord& job_;
};

/// Releases a lock until the end of the scope.
template <class Lock>
class Unlocked {
 public:
  explicit Unlocked(Lock& lock) noexcept : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  Lock& lock_;
};

}  // namespace mainspring::detail
