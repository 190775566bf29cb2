#pragma once

#include <mainspring/detail/coroutine.hpp>
#include <mainspring/run.hpp>
#include <mainspring/trigger.hpp>

#include <cstdint>
#include <functional>
#include <string>

namespace mainspring {

namespace detail {
class Chain;
class JobCall;
struct JobRecord;
class Scheduler;
}  // namespace detail

/// What a job runs: a callable that takes nothing, a `std::stop_token` or a `const Run&`. If it
/// returns a Future or an `asio::awaitable`, the run lasts until that is complete.
class JobBody {
 public:
  JobBody() = default;

  template <class F>
    requires(!std::same_as<F, JobBody>)
  JobBody(F callable) {
    // A closure that holds a container of move-only things only claims that it can be copied.
    if constexpr (std::is_trivially_copy_constructible_v<F>) {
      call_ = [held = std::move(callable)]() mutable { return start(held); };
    } else {
      call_ = [held = std::make_shared<F>(std::move(callable))] { return start(*held); };
    }
  }

  /// This must live until the result is complete.
  Future<void> operator()() const { return call_(); }
  explicit operator bool() const noexcept { return call_ != nullptr; }

 private:
  friend class detail::JobCall;

  template <class F>
  static Future<void> start(F& callable) {
    if constexpr (std::invocable<F&>) {
      return detail::follow([&callable] { return callable(); });
    } else if constexpr (std::invocable<F&, const Run&>) {
      return detail::follow([&callable] { return callable(this_run()); });
    } else {
      static_assert(std::invocable<F&, const std::stop_token&>,
                    "a job takes nothing, a std::stop_token or a const mainspring::Run&");
      return detail::follow([&callable] { return callable(this_run().stop); });
    }
  }

  std::function<Future<void>()> call_;
  /// For a method: its object, which is only prefetched, and its interceptors.
  const void* object_ = nullptr;
  const detail::Chain* chain_ = nullptr;
};

enum class JobState {
  scheduled,  ///< It waits for its next slot, or for the App to start.
  running,
  paused,    ///< A run from before the pause may still be going: see `JobStatus::running`.
  finished,  ///< It has no more slots, or the App has stopped.
  cancelled,
};

enum class RunResult : std::uint8_t {
  succeeded,
  failed,
  timed_out,
  postponed,  ///< It threw RetryAfter.
};

/// A snapshot of a job.
struct JobStatus {
  struct Counts {
    /// Attempts that have ended, in whatever way.
    std::uint64_t runs = 0;
    std::uint64_t failures = 0;
    std::uint64_t timeouts = 0;
    /// Slots that got no run of their own.
    std::uint64_t skipped = 0;
    std::uint64_t late = 0;
  };

  std::string name;
  JobState state = JobState::scheduled;
  /// `text()` and `describe()` give its text and its reading in words.
  Trigger trigger;
  /// How many runs are going on.
  int running = 0;
  /// The next slot or retry. Empty while that depends on when a run ends.
  std::optional<TimePoint> next_run;
  std::optional<RunTimes> last_run;
  std::optional<RunResult> last_result;
  std::optional<TimePoint> last_success;
  /// The message of the latest failure or timeout, even if a run has succeeded since.
  std::string last_error;
  Counts counts;
  Duration total_run_time{};
  /// Its slot is more than `overdue_after` in the past, and has not started.
  bool overdue = false;
  /// A run goes on past its timeout or, if it has none, has held the job up for `stuck_after`.
  bool stuck = false;

  /// Its last run failed or timed out, and it is not paused.
  [[nodiscard]] bool is_failing() const noexcept {
    return (last_result == RunResult::failed || last_result == RunResult::timed_out) &&
           state != JobState::paused;
  }
};

/// A run that starts this long after its slot is late.
inline constexpr Duration late_after = std::chrono::milliseconds(500);
inline constexpr Duration overdue_after = std::chrono::seconds(10);
inline constexpr Duration stuck_after = std::chrono::hours(1);
inline constexpr std::size_t max_waiting_runs = 1000;
/// Of the finished jobs that no handle refers to, an App keeps this many, and forgets the oldest.
inline constexpr std::size_t max_finished_jobs = 10'000;

enum class SkipReason {
  still_running,  ///< The slots passed during the job's own last run.
  misfire,        ///< They passed during a suspend or downtime, or the executor was busy.
  excluded,       ///< The job's calendar, `start_at` or `end_at` rules the slot out.
  rejected,       ///< The executor refused the run.
  stopped,        ///< The App stopped first.
};

/// What listeners hear. They are called on the run's thread or a timer's, several at once.
struct JobEvent {
  enum class Kind { started, finished, failed, skipped, late, timed_out, postponed };

  Kind kind = Kind::started;
  /// The name of the job, or for `App::on_run_event` of the call or hook. Valid during the call.
  std::string_view job{};
  TimePoint time{};
  TimePoint scheduled_time{};
  int attempt = 1;
  /// From the slot to the start.
  Duration lateness{};
  /// For `finished`, `failed`, `postponed` and `timed_out`: how long the run has taken.
  Duration duration{};
  /// For `failed` and `timed_out`.
  std::exception_ptr error{};
  /// For `skipped`: how many slots, and why.
  std::int64_t skipped = 0;
  SkipReason reason = SkipReason::misfire;
};

using RunEvent = JobEvent;
using JobListener = std::function<void(const JobEvent&)>;

std::string_view to_string(JobState state) noexcept;
std::string_view to_string(RunResult result) noexcept;
std::string_view to_string(SkipReason reason) noexcept;
std::string_view to_string(JobEvent::Kind kind) noexcept;

/// A handle to a job. The App owns the job: dropping a handle changes nothing, and one may outlive
/// the App. Safe from any thread, and from inside the job.
///
/// Changes apply at once. They return false, and do nothing, if the job is cancelled or the App has
/// stopped. With a store, shared changes throw Error if they cannot be stored.
class Job {
 public:
  Job(const Job& other) noexcept;
  Job(Job&& other) noexcept;
  Job& operator=(Job other) noexcept;
  ~Job();

  [[nodiscard]] const std::string& name() const noexcept;
  [[nodiscard]] JobStatus status() const;

  /// No slot or retry starts until `resume`, and the time between is not missed.
  bool pause() const;
  bool resume() const;
  /// One more run, as soon as `max_concurrent` allows, even while paused. The schedule stays as it
  /// is. Also false if `max_waiting_runs` are waiting.
  bool run_now() const;
  /// Starts over with another trigger, as if the job were new.
  bool reschedule(Trigger trigger) const;

  /// Final: no run starts after this returns. Running ones are asked to stop. Frees the name.
  void cancel() const;
  /// Also waits for the running ones, unless it is called from one.
  void cancel_and_wait() const;
  /// Cancels, and makes the store forget the job.
  void purge() const;

 private:
  friend class detail::Scheduler;
  /// Takes over a pin on `record`.
  Job(std::shared_ptr<detail::Scheduler> scheduler, detail::JobRecord& record) noexcept;

  /// Throws Error in a forked child.
  [[nodiscard]] detail::Scheduler& scheduler() const;
  /// Makes a change through the job's store if it has one, and else in memory.
  template <class Shared, class Local>
  bool change(Shared shared, Local local) const;
  [[nodiscard]] bool set_paused(bool paused) const;

  std::shared_ptr<detail::Scheduler> scheduler_;
  detail::JobRecord* record_;
};

}  // namespace mainspring
