#pragma once

#include <mainspring/executor.hpp>
#include "execute/work_tracker.hpp"

#include <string>

namespace mainspring::detail {

class Pool;
class QueueExecutor;
class Serial;

/// The way from one method, or one kind of job, to its executor.
class Route : public std::enable_shared_from_this<Route> {
 public:
  /// Routes with the same `owner` belong to one object. It is only compared.
  Route(std::string name, std::shared_ptr<WorkTracker> tracker, std::shared_ptr<Executor> executor,
        const void* owner = nullptr);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] WorkTracker& tracker() const noexcept { return *tracker_; }
  [[nodiscard]] const std::shared_ptr<Executor>& executor() const noexcept { return executor_; }
  /// The executor as a pool or a serial object, if it is one.
  [[nodiscard]] Pool* pool() const noexcept { return pool_; }
  [[nodiscard]] Serial* serial() const noexcept { return serial_; }

  /// Either of those.
  [[nodiscard]] QueueExecutor* queue() const noexcept { return queue_; }
  /// For work that was accepted before, to which no bound or policy applies. Throws as the executor
  /// does.
  void execute_exempt(Task&& task) const;

  /// Counts `work` as this route's from now on, so a stop or removal waits for it, and admits its
  /// calls. The result must be run.
  [[nodiscard]] Task count_in(Task work) const;

  /// From now on, only the owner's running work may call.
  void close() noexcept { closed_ = true; }
  [[nodiscard]] bool admits_this_thread() const noexcept;

  void report(std::exception_ptr error) const noexcept {
    tracker_->call_reporter.report(name_, std::move(error));
  }

  mutable InFlightCount in_flight;

 private:
  const std::string name_;
  const std::shared_ptr<WorkTracker> tracker_;
  const std::shared_ptr<Executor> executor_;
  const void* const owner_;
  Pool* const pool_;
  Serial* const serial_;
  QueueExecutor* const queue_;
  std::atomic<bool> closed_{false};
};

}  // namespace mainspring::detail
