#pragma once

#include <mainspring/calendar.hpp>
#include <mainspring/job.hpp>
#include <mainspring/job_options.hpp>

namespace mainspring::detail {

class Route;

/// Where and how a job runs.
struct JobPolicy {
  JobOptions options{};
  std::shared_ptr<const Calendar> calendar{};
  /// Null for the default executor.
  std::shared_ptr<Route> route{};
};

/// Owns the schedule of cluster-scoped jobs in place of the scheduler: what a store plugs in.
/// It decides their slots and retries, and runs them with `Scheduler::launch`.
///
/// Called from any thread, with no lock held.
class Delegate {
 public:
  Delegate() = default;
  Delegate(const Delegate&) = delete;
  virtual ~Delegate() = default;

  /// The program says that `job` has this schedule: when the job starts, and after a reload.
  virtual void declare(const Job& job, const Trigger& trigger, const JobPolicy& policy) = 0;
  /// The scheduler has started, and has declared the jobs that it had.
  virtual void begin() = 0;
  /// The job is cancelled on this node.
  virtual void withdraw(const std::string& name) noexcept = 0;

  virtual void set_paused(const std::string& name, bool paused) = 0;
  /// False if `max_waiting_runs` are waiting.
  virtual bool run_now(const std::string& name) = 0;
  virtual void reschedule(const std::string& name, const Trigger& trigger) = 0;
  virtual void purge(const std::string& name) = 0;

  /// Lays what is shared over the local status. Must not block.
  virtual void complete(JobStatus& status) const = 0;
};

}  // namespace mainspring::detail
