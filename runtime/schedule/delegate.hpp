#pragma once

#include "invoke/execution.hpp"
#include "jobs/job_machine.hpp"

namespace mainspring::detail {

/// Where and how a job runs.
struct JobPolicy {
  JobOptions options{};
  std::shared_ptr<const Calendar> calendar{};
  /// Null for the default executor.
  std::shared_ptr<Route> route{};
};

/// What a Delegate may ask of the scheduler. Thread-safe.
class JobRunner {
 public:
  virtual void launch(const Job& job, std::shared_ptr<Launch> launch) = 0;
  /// Calls `ask`, which asks the job's custom trigger, unless the job is cancelled. Reports what it
  /// throws. `cancel_and_wait` waits for it.
  virtual void ask_for_delegate(const Job& job, const std::function<void()>& ask) = 0;
  /// A finished job that has no handle but the delegate's may be cancelled: see
  /// `max_finished_jobs`.
  virtual void set_finished(const Job& job, bool has_finished) = 0;
  /// Carries out what the delegate's JobMachine has asked for.
  virtual void report(const Job& job, const JobEffect& effect) = 0;
  [[nodiscard]] virtual JobPolicy policy_of(const Job& job) = 0;
  [[nodiscard]] virtual bool is_cancelled(const Job& job) = 0;

 protected:
  ~JobRunner() = default;
};

/// Owns the schedule of cluster-scoped jobs in place of the scheduler: what a store plugs in.
/// It decides their slots and retries, and runs them with `JobRunner::launch`.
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
