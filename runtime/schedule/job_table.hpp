#pragma once

#include <mainspring/calendar.hpp>
#include <mainspring/job.hpp>
#include <mainspring/job_options.hpp>
#include "schedule/timetable.hpp"

#include <thread>
#include <vector>

namespace mainspring::detail {

struct ActiveRun;
class Route;

/// How a run ended. Empty if it never started.
struct RunOutcome {
  std::optional<RunResult> result;
  std::exception_ptr error;
};

/// A run that no slot of the job's own asks for.
struct ExtraRun {
  enum class Kind {
    on_request,
    retry,
    delegated,
    /// No run, but another try at a custom trigger that has failed.
    ask_trigger,
  };

  Kind kind = Kind::on_request;
  /// In uptime.
  Duration due{};
  Run run{};
  /// For a delegated run: how its delegate stops it and hears of its end.
  std::stop_source stop{std::nostopstate};
  std::function<void(const RunOutcome&)> done{};
  /// The delegate's last word, as the run is about to start: how late it is, or nothing to drop it.
  /// Called under the scheduler's lock, so it must not block.
  std::function<std::optional<Duration>()> admit{};
};

/// Where and how a job runs.
struct JobPolicy {
  JobOptions options{};
  std::shared_ptr<const Calendar> calendar{};
  /// Null for the default executor.
  std::shared_ptr<Route> route{};
};

/// What most jobs never need.
struct JobDetails {
  JobPolicy policy;
  std::vector<ExtraRun> extra_runs;
  JobStatus::Counts counts;
  std::string last_error;
  std::optional<TimePoint> last_success;
  /// A custom trigger's last slot, whether or not it was run, and the wait after its next failure.
  std::optional<RunTimes> last_slot;
  Duration trigger_backoff{};
  /// Where the trigger alone would have put the first slot: see `Timetable::origin`.
  std::optional<Duration> origin;
  std::thread::id asker;
};

/// One job. The scheduler's lock guards it; `name` and `body` do not change while a run is active.
struct JobRecord {
  JobBody body;
  Trigger trigger;
  std::unique_ptr<JobDetails> details;
  /// The next slot, on the job's own clock.
  Duration slot = Slot::none;
  RunTimes last{};
  /// When the last run ended, in uptime.
  Duration busy_until = -max_duration;
  Duration total_run_time{};
  std::uint64_t runs = 0;
  /// Kept from run to run while nobody has used it, so that a run allocates nothing.
  std::stop_source stop{std::nostopstate};
  ActiveRun* newest_run = nullptr;

  std::uint32_t index = 0;
  /// Entries for the slot, and for extra runs, are stale unless they carry these.
  std::uint32_t slot_generation = 0, extra_generation = 0;
  /// Handles, and threads that use the record outside the lock.
  std::uint32_t pins = 0;
  int active_runs = 0;
  RunResult last_result = RunResult::succeeded;

  /// `start_job` has been called, and then the scheduler has acted on it.
  bool started : 1 = false, begun : 1 = false;
  bool paused : 1 = false;
  /// `pause` or `resume` has been called, so a store that takes the job over must follow.
  bool pause_is_chosen : 1 = false;
  bool cancelled : 1 = false;
  bool delegated : 1 = false;
  bool on_wall_clock : 1 = false;
  /// A live entry stands for `slot`.
  bool armed : 1 = false;
  /// The next slot will be known when the runs end.
  bool awaits_runs : 1 = false;
  /// A thread is asking the custom trigger.
  bool asking : 1 = false;
  /// It is in the scheduler's list of finished jobs.
  bool listed_as_finished : 1 = false;
  /// After a cancel and the last run: the body is being destroyed, and then it is gone.
  bool releasing : 1 = false, released : 1 = false;

  std::string name;

  JobDetails& need_details() {
    if (!details) details = std::make_unique<JobDetails>();
    return *details;
  }
  [[nodiscard]] const JobPolicy& policy() const noexcept {
    return details ? details->policy : default_policy;
  }

  static const JobPolicy default_policy;
};

/// Job records, which never move, by index and by name. Not thread-safe.
class JobTable {
 public:
  static constexpr std::size_t max_jobs = 100'000'000;

  JobTable();
  ~JobTable();

  /// Throws Error if the name is taken.
  JobRecord& add(std::string name);
  [[nodiscard]] JobRecord* find(std::string_view name) const;
  void forget_name(JobRecord& job) noexcept;
  /// Lets a later job have the record, once this one is released.
  void recycle(JobRecord& job) noexcept;

  JobRecord& operator[](std::size_t index) const noexcept {
    return blocks_[index / block_size][index % block_size];
  }
  /// One past the highest index. A record that is not in use looks cancelled.
  [[nodiscard]] std::size_t end() const noexcept { return end_; }
  [[nodiscard]] std::size_t size() const noexcept;

 private:
  static constexpr std::size_t block_size = 256;
  struct Names;

  std::vector<std::unique_ptr<JobRecord[]>> blocks_;
  std::uint32_t end_ = 0;
  std::vector<std::uint32_t> free_;
  std::unique_ptr<Names> names_;
};

}  // namespace mainspring::detail
