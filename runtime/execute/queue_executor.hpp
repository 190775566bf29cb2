#pragma once

#include <mainspring/executor.hpp>
#include "base/reporter.hpp"
#include "execute/task_queue.hpp"

#include <string_view>

namespace mainspring::detail {

/// The CallError for a task that will never run.
std::exception_ptr refusal_error(Refusal reason, std::string_view subject);

/// Hears when a caller begins and ends a wait for room.
class RoomWatcher {
 public:
  virtual void begin_wait() noexcept = 0;
  virtual void end_wait() noexcept = 0;

 protected:
  ~RoomWatcher() = default;
};

/// A bounded queue and the rejection policies: what a pool and a serial object have in common.
class QueueExecutor : public Executor {
 public:
  void execute(Task&& task) final { execute(task, nullptr); }
  void execute(Task& task, RoomWatcher* watcher) {
    if (!queue_.push_quietly(task)) admit(task, watcher);
  }

  /// For a task that stands for work bounded elsewhere: no limit or policy applies.
  void execute_exempt(Task&& task);

  /// Refuses every task that has not started.
  void refuse_queued(Refusal reason) noexcept;

  /// Forgets tasks that a waiter has run in place, so that they take no room.
  void trim() noexcept { queue_.trim(); }

  [[nodiscard]] const PoolOptions& options() const noexcept { return options_; }

 protected:
  enum class Pushed { yes, full, closed };

  QueueExecutor(PoolOptions options, std::size_t threads);

  /// Pushes, and sees to it that someone will run the task.
  virtual Pushed push(Task& task, std::size_t allowance) = 0;

  void run(Task& task) const noexcept { reporter_.guard(name_, task); }
  [[nodiscard]] ExecutorStats queue_stats() const noexcept;

  TaskQueue queue_;

 private:
  void admit(Task& task, RoomWatcher* watcher);
  bool refuse_oldest(Refusal reason) noexcept;
  void refuse(Task& task, Refusal reason) const noexcept;

  const PoolOptions options_;
  const std::string name_ = "executor " + options_.thread_name_prefix;
  Reporter reporter_;
  std::atomic<std::uint64_t> rejected_{0};
  std::atomic<std::uint64_t> dropped_from_queue_{0};
};

}  // namespace mainspring::detail
