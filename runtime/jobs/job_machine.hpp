#pragma once

#include "invoke/retry.hpp"
#include "jobs/timetable.hpp"

#include <variant>
#include <vector>

/// Every rule of a job's life, as functions of its state, an event and the time. There are no
/// threads, locks or I/O here: the scheduler and the stores hold the state, and carry out the
/// effects after unlocking.
namespace mainspring::detail {

/// A moment on the steady clock. A store has only one clock, so its offset is zero.
struct Now {
  Duration steady;
  Duration wall_offset{};

  [[nodiscard]] TimePoint to_wall(Duration time) const noexcept {
    return TimePoint(time + wall_offset);
  }
  [[nodiscard]] TimePoint wall() const noexcept { return to_wall(steady); }
};

/// One attempt at a slot, or at a run on request.
struct Attempt {
  TimePoint slot{};
  /// When it should start, on the steady clock.
  Duration due{};
  int number = 1;
  /// How many retries the earlier attempts have used up.
  int failures = 0;
  std::int64_t missed = 0;
  /// By `run_now`, and so not held back by a pause.
  bool requested = false;

  [[nodiscard]] Duration lateness(Duration started) const noexcept {
    return number == 1 && !requested ? std::max(started, due) - due : Duration::zero();
  }
};

/// Slots that get no run.
struct Skipped {
  TimePoint slot;
  std::int64_t count;
  SkipReason reason;
};

struct JobProgress {
  /// What most jobs never need.
  struct Rare {
    std::vector<Attempt> waiting;
    /// All but `runs`.
    JobStatus::Counts counts;
    std::string last_error;
    /// Unless that was the last run.
    std::optional<TimePoint> last_success;
    /// A custom trigger's last slot, whether or not it was run.
    std::optional<RunTimes> last_slot;
    /// Where the trigger alone would have put the first slot: see `Timetable::origin`.
    std::optional<Duration> origin;
  };

  /// The next slot, on the job's own clock.
  Duration slot = Slot::none;
  /// When `slot` was worked out.
  TimePoint planned{};
  RunTimes last_run{};
  /// When the last run ended, on the steady clock.
  Duration busy_until = -max_duration;
  Duration total_run_time{};
  std::uint64_t runs = 0;
  std::unique_ptr<Rare> rare;
  int running = 0;
  RunResult last_result = RunResult::succeeded;
  bool paused = false;
  /// The next slot will be known when the runs have ended and a custom trigger has answered.
  bool awaits_runs = false;

  Rare& need_rare() { return *(rare ? rare : rare = std::make_unique<Rare>()); }
  void count(const Skipped& skipped) {
    if (skipped.reason == SkipReason::excluded) return;
    need_rare().counts.skipped += static_cast<std::uint64_t>(skipped.count);
  }
  [[nodiscard]] bool has_waiting() const noexcept { return rare && !rare->waiting.empty(); }
};

struct JobRules {
  const Trigger& trigger;
  const JobOptions& options;
  const Calendar* calendar;
  /// Makes this job's jitter differ from others'.
  std::uint64_t seed;
};

struct NoTimeLeft {};
using JobEffect = std::variant<Skipped, NoTimeLeft>;

/// What follows from a job's state.
class JobView {
 public:
  /// The next thing to start: a waiting attempt, or else the slot.
  struct Due {
    /// On the steady clock; Slot::none while nothing can start.
    Duration time = Slot::none;
    const Attempt* attempt = nullptr;
  };

  JobView(const JobProgress& job, const JobRules& rules, Now now) noexcept
      : rules_(rules),
        now_(now),
        to_wall_(follows_wall_clock(rules.trigger) ? Duration() : now.wall_offset),
        job_(job) {}

  [[nodiscard]] Due next_due() const noexcept;
  /// When the slot after the next is due, if the trigger alone decides that.
  [[nodiscard]] Duration following_slot() const;
  /// What to ask the custom trigger, if the job waits for its answer.
  [[nodiscard]] std::optional<TriggerContext> question() const;
  /// A job without a trigger never has: it is there for `run_now`.
  [[nodiscard]] bool has_finished() const noexcept;

  void describe(JobStatus& status) const;
  /// After `describe`, for each run that has been going on for `age`.
  void describe_run(JobStatus& status, Duration age, bool has_timed_out) const;

 protected:
  [[nodiscard]] Timetable timetable() const noexcept {
    return {rules_.trigger, rules_.options, rules_.calendar, to_wall_};
  }
  /// What turns a time on the steady clock into one on the job's own.
  [[nodiscard]] Duration to_own() const noexcept { return now_.wall_offset - to_wall_; }
  [[nodiscard]] Duration own_now() const noexcept { return now_.steady + to_own(); }
  [[nodiscard]] Duration jitter() const noexcept {
    return timetable().jitter(job_.slot, rules_.seed);
  }
  /// Runs that are going on, and retries that wait: what `max_concurrent` limits.
  [[nodiscard]] int concurrency() const noexcept;
  [[nodiscard]] bool can_plan() const noexcept;
  /// The waiting attempt that is first to start, or null.
  [[nodiscard]] const Attempt* next_waiting() const noexcept;

  const JobRules rules_;
  const Now now_;
  const Duration to_wall_;

 private:
  const JobProgress& job_;
};

/// What events do to a job's state.
class JobMachine : public JobView {
 public:
  JobMachine(JobProgress& job, const JobRules& rules, Now now,
             std::vector<JobEffect>& effects) noexcept
      : JobView(job, rules, now), job_(job), effects_(effects) {}

  /// The job is new, or has a new trigger.
  void plan_first_slot();
  /// A program has started a job that is planned already.
  void rejoin();
  /// Its calendar, `start_at` or `end_at` has changed.
  void apply_new_bounds();
  /// The wall clock has gone back by `clock_correction` or more.
  void start_over();
  /// The wall clock has moved by `step`, and the steady one has not.
  void follow_step(Duration step);
  /// The answer to `question`.
  void answer(std::optional<TimePoint> slot);

  void set_paused(bool paused);
  /// False if `max_waiting_runs` are waiting.
  bool run_now();
  void run_at_start();
  /// The App is stopping. Runs on request are accepted work, and stay if they can `drain`.
  void stop(bool drain);

  /// Takes what is due into `attempt`, which counts as running until `release` or `put_back`. False
  /// if nothing is. Returning it in an optional would cost a quarter of a firing.
  bool begin(Attempt& attempt);
  /// The executor will not take what is due.
  void refuse(SkipReason reason);
  /// Counts an attempt that has ended. The times are on the steady clock.
  void record(const Attempt& attempt, const Outcome& outcome, Duration started, Duration finished);
  /// After `record`: plans its retry, or what follows it.
  void release(Attempt attempt, const Outcome& outcome, Duration finished);
  /// Both of these, for an attempt that has simply returned.
  void succeed(const Attempt& attempt, Duration started, Duration finished);
  /// For an attempt that never started, or was `cut_short`. That uses up no retry.
  void put_back(Attempt attempt, bool cut_short);

 private:
  bool take_due(Attempt& attempt, Skipped& skipped);
  bool pass_slot(Attempt& attempt, Skipped& skipped);
  void count_run(const Attempt& attempt, RunResult result, Duration started, Duration finished);
  void plan_after_runs(Duration finished);
  void skip(const Skipped& skipped);

  JobProgress& job_;
  std::vector<JobEffect>& effects_;
};

}  // namespace mainspring::detail
