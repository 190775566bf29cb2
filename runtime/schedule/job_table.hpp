#pragma once

#include "schedule/delegate.hpp"

#include <deque>
#include <thread>

namespace mainspring::detail {

struct ActiveRun;

/// What the scheduler needs for few jobs.
struct JobDetails {
  JobPolicy policy;
  std::vector<std::shared_ptr<Launch>> launches;

  /// The thread that is asking its custom trigger, and whether the job has changed since.
  std::thread::id asker;
  bool is_question_outdated = false;
  /// Whether `run_at_start` adds a run depends on the first answer.
  bool runs_after_answer = false;
  /// After that trigger has failed. `ask_at` is in uptime.
  TriggerBackoff trigger_backoff;
  Duration ask_at = Duration::min();

  /// The job has been rescheduled or resumed, so its trigger must be asked afresh.
  void note_change() noexcept {
    is_question_outdated = true;
    ask_at = Duration::min();
  }
};

/// One job. The scheduler's lock guards it; `name` and `body` do not change while a run is active.
struct JobRecord {
  /// Who decides its slots.
  enum class Owner : std::uint8_t {
    nobody,
    awaiting_start,  ///< `start_job` has been called, but the scheduler has not started.
    scheduler,
    delegate,
  };
  enum class Life : std::uint8_t {
    live,
    cancelled,
    releasing,  ///< Its last run has ended, and its body is being destroyed.
    released,
  };

  JobBody body;
  Trigger trigger;
  JobProgress progress;
  std::unique_ptr<JobDetails> details;
  /// Kept from run to run while nobody has used it, so that a run allocates nothing.
  std::stop_source stop{std::nostopstate};
  ActiveRun* newest_run = nullptr;

  std::uint32_t index = 0;
  /// An entry is stale unless it carries this.
  std::uint32_t generation = 0;
  /// Its handles.
  std::uint32_t pins = 0;
  Owner owner = Owner::nobody;
  Life life = Life::released;
  /// A live entry stands for it.
  bool armed : 1 = false;
  /// `pause` or `resume` has been called, so a store that takes the job over must follow.
  bool pause_is_chosen : 1 = false;
  bool has_finished : 1 = false, is_listed_as_finished : 1 = false;

  std::string name;

  JobDetails& need_details() {
    return *(details ? details : details = std::make_unique<JobDetails>());
  }
  [[nodiscard]] const JobPolicy& policy() const noexcept {
    if (details) [[unlikely]]
      return details->policy;
    return default_policy;
  }
  [[nodiscard]] bool is_live() const noexcept { return life == Life::live; }
  [[nodiscard]] bool can_launch() const noexcept {
    return details && !details->launches.empty() &&
           progress.running < details->policy.options.max_concurrent;
  }
  std::shared_ptr<Launch> take_launch() const noexcept {
    std::shared_ptr<Launch> first = std::move(details->launches.front());
    details->launches.erase(details->launches.begin());
    return first;
  }
  [[nodiscard]] bool is_being_asked() const noexcept {
    return details && details->asker != std::thread::id();
  }

  static const JobPolicy default_policy;
};

/// Job records, which never move, by index and by name; and which of them can go. Not thread-safe.
class JobTable {
 public:
  static constexpr std::size_t max_jobs = 100'000'000;

  JobTable();
  ~JobTable();

  /// Throws Error if the name is taken.
  JobRecord& add(std::string name);
  [[nodiscard]] JobRecord* find(std::string_view name) const;
  void forget_name(JobRecord& job) noexcept;

  /// Call it when a job loses a handle or finishes. Without handles, a released record is reused,
  /// and a finished job is listed as such.
  void review(JobRecord& job) noexcept {
    if (job.has_finished || job.life == JobRecord::Life::released) [[unlikely]]
      shelve(job);
  }
  /// The oldest finished job beyond `max_finished_jobs`, which is to be cancelled; or null.
  JobRecord* take_surplus() noexcept;

  JobRecord& operator[](std::size_t index) const noexcept {
    return blocks_[index / block_size][index % block_size];
  }
  /// One past the highest index.
  [[nodiscard]] std::size_t end() const noexcept { return end_; }

 private:
  static constexpr std::size_t block_size = 256;
  struct Names;

  void shelve(JobRecord& job) noexcept;

  std::vector<std::unique_ptr<JobRecord[]>> blocks_;
  std::uint32_t end_ = 0;
  std::vector<std::uint32_t> free_;
  std::unique_ptr<Names> names_;
  /// The oldest first.
  std::deque<std::uint32_t> finished_;
};

}  // namespace mainspring::detail
