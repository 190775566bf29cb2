#pragma once

#include "store/call_worker.hpp"
#include "store/job_sweeper.hpp"
#include "store/job_worker.hpp"

namespace mainspring::detail::store {

/// The thread that does a store's database work, so that neither the timer nor a job waits for it.
/// It sleeps until something is due, ends or changes.
class Dispatcher {
 public:
  Dispatcher(Node& node, JobWorker& jobs, CallWorker& calls) noexcept
      : node_(node), jobs_(jobs), calls_(calls), sweeper_(node, jobs.cache) {}

  void start();
  /// Once nothing runs. Waits until what has ended is recorded, but not beyond the timeout.
  void stop() noexcept;

 private:
  void run() noexcept;
  /// Returns when there is more to do, or nothing if the database failed.
  std::optional<TimePoint> work() noexcept;
  TimePoint shed_claims();
  void finish() noexcept;

  Node& node_;
  JobWorker& jobs_;
  CallWorker& calls_;
  JobSweeper sweeper_;
  bool calls_first_ = false;
  std::atomic<bool> is_stopping_{false};
  std::unique_ptr<Clock::Alarm> alarm_;
  std::shared_ptr<const std::function<bool()>> is_settled_;
  std::thread thread_;
};

}  // namespace mainspring::detail::store
