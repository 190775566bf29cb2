#pragma once

#include "schedule/job_table.hpp"

#include <deque>
#include <set>

namespace mainspring::detail {

/// A run, from its start until its listeners have heard of its end.
struct ActiveRun {
  using Deadlines = std::set<std::pair<Duration, ActiveRun*>>;

  /// Null while this is not in use.
  JobRecord* job = nullptr;
  Run run;
  /// In uptime.
  Duration started{}, deadline = Duration::max();
  Duration lateness{};
  bool timed_out = false;
  std::thread::id thread;
  std::stop_source stop{std::nostopstate};
  std::function<void(const RunOutcome&)> done;

  /// Among its job's runs, from `JobRecord::newest_run` on. `older` also links the unused ones.
  ActiveRun* older = nullptr;
  ActiveRun* newer = nullptr;
  /// Kept from run to run, so that a timeout allocates nothing.
  Deadlines::node_type deadline_node;
};

/// The runs that are going on, by job and by deadline. Coroutines can make them many. They never
/// move, and are reused. Not thread-safe.
class ActiveRuns {
 public:
  ActiveRun& begin(JobRecord& job) {
    ActiveRun& run = unused_ ? *std::exchange(unused_, unused_->older) : all_.emplace_back();
    run.job = &job;
    run.newer = nullptr;
    run.older = std::exchange(job.newest_run, &run);
    if (run.older) run.older->newer = &run;
    ++job.active_runs;
    return run;
  }

  void end(ActiveRun& run) noexcept {
    JobRecord& job = *std::exchange(run.job, nullptr);
    (run.newer ? run.newer->older : job.newest_run) = run.older;
    if (run.older) run.older->newer = run.newer;
    --job.active_runs;
    run.older = std::exchange(unused_, &run);
  }

  void set_deadline(ActiveRun& run, Duration deadline) {
    run.deadline = deadline;
    if (run.deadline_node) {
      run.deadline_node.value() = {deadline, &run};
      deadlines_.insert(std::move(run.deadline_node));
    } else {
      deadlines_.emplace(deadline, &run);
    }
  }

  void clear_deadline(ActiveRun& run) noexcept {
    if (run.deadline == Duration::max()) return;
    run.deadline_node = deadlines_.extract({std::exchange(run.deadline, Duration::max()), &run});
  }

  /// The run with the earliest deadline, if any has one.
  [[nodiscard]] ActiveRun* most_urgent() const noexcept {
    return deadlines_.empty() ? nullptr : deadlines_.begin()->second;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const ActiveRun& run : all_) {
      if (run.job) visit(run);
    }
  }

 private:
  std::deque<ActiveRun> all_;
  ActiveRun* unused_ = nullptr;
  ActiveRun::Deadlines deadlines_;
};

}  // namespace mainspring::detail
