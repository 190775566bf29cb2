#pragma once

#include "schedule/job_table.hpp"

namespace mainspring::detail {

/// A run of a job, from its start until its listeners have heard of its end.
struct ActiveRun {
  JobRecord* job = nullptr;
  Attempt attempt;
  /// Set if a delegate has claimed it, and plans what follows it.
  std::shared_ptr<Launch> launch;
  /// After an uneventful run it is as good as new, and is kept for the next.
  std::optional<Execution> execution;
  /// The job's state counts it already.
  bool is_recorded = false;

  /// Among its job's runs, from `JobRecord::newest_run` on. `older` also links the unused ones.
  ActiveRun* older = nullptr;
  ActiveRun* newer = nullptr;
};

/// The runs that are going on. Coroutines can make them many. They never move, and are reused. Not
/// thread-safe.
class ActiveRuns {
 public:
  ActiveRun& begin(JobRecord& job) {
    ActiveRun& run = unused_ ? *std::exchange(unused_, unused_->older) : all_.emplace_back();
    run.job = &job;
    run.is_recorded = false;
    run.newer = nullptr;
    run.older = std::exchange(job.newest_run, &run);
    if (run.older) run.older->newer = &run;
    return run;
  }

  void end(ActiveRun& run) noexcept {
    JobRecord& job = *std::exchange(run.job, nullptr);
    (run.newer ? run.newer->older : job.newest_run) = run.older;
    if (run.older) run.older->newer = run.newer;
    run.older = std::exchange(unused_, &run);
  }

  [[nodiscard]] std::vector<std::string> job_names() const {
    std::vector<std::string> names;
    for (const ActiveRun& run : all_) {
      if (run.job) names.push_back(run.job->name);
    }
    return names;
  }

 private:
  std::deque<ActiveRun> all_;
  ActiveRun* unused_ = nullptr;
};

}  // namespace mainspring::detail
