#pragma once

#include "base/platform.hpp"
#include "execute/queue_executor.hpp"

#include <chrono>
#include <condition_variable>
#include <list>
#include <thread>
#include <vector>

namespace mainspring::detail {

/// The threads behind a ThreadPool.
///
/// Waking a thread costs more than most tasks do, and more threads on one queue only slow small
/// tasks down. So while any thread is *active*, a submission wakes at most one other, the
/// *standby*. That one watches the queue, and turns active only if tasks wait while progress is
/// slow.
class Pool final : public QueueExecutor, public std::enable_shared_from_this<Pool> {
 public:
  explicit Pool(const PoolOptions& options);
  ~Pool() override;

  /// The pool behind `executor`, if it is a ThreadPool.
  static Pool* behind(Executor& executor) noexcept;

  [[nodiscard]] ExecutorStats stats() const override;
  /// Whether every thread that it may have is running a task.
  [[nodiscard]] bool saturated() const noexcept;
  /// Runs `task` on a thread beyond the maximum, in place of a worker that is waiting for it.
  /// False, with `task` as it was, if no thread can be started.
  bool lend_thread(Task& task) noexcept;
  void stop(Queued queued);
  /// Waits for the threads to run out of work and end. The pool goes on accepting tasks.
  void release_threads();
  /// Nobody will stop it, and so nobody would join its last thread. Set before the first task.
  bool detaches_threads = false;

 private:
  using Time = std::chrono::steady_clock::time_point;
  enum class Role { active, standby, idle };
  enum class Phase { open, draining, refusing };

  struct Worker {
    Role role = Role::idle;
    std::condition_variable wake;
    std::thread thread;
    /// For a thread that is lent.
    Task only_task;
  };
  using Workers = std::list<Worker>;

  struct Progress {
    Time time;
    std::uint64_t finished = 0;
  };

  Pushed push(Task& task, std::size_t allowance) override;

  // These need `mutex_`.
  void recruit() noexcept;
  bool spawn(Role role) noexcept;
  void assign(Worker& worker, Role role) noexcept;
  void update_flag() noexcept;
  void stand_by(Worker& self, std::unique_lock<std::mutex>& lock);
  bool idle(Worker& self, std::unique_lock<std::mutex>& lock);
  bool try_to_leave(Workers::iterator self, std::unique_lock<std::mutex>& lock);

  void work(Workers::iterator self);
  void run_tasks(Time idle_since) noexcept;
  /// Runs the tasks that one look at the queue finds, and returns how many.
  std::size_t run_batch() noexcept;
  [[nodiscard]] bool spin_for_work() const noexcept;

  const std::size_t cores_ = usable_cores();
  /// That of the process which started its threads.
  std::atomic<unsigned> fork_depth_{0};

  mutable std::mutex mutex_;
  Phase phase_ = Phase::open;
  /// Threads that are waiting for all workers to leave.
  int joiners_ = 0;
  Workers workers_;
  std::vector<Worker*> idle_;
  Worker* standby_ = nullptr;
  std::size_t active_ = 0, lent_ = 0;
  std::size_t threads_started_ = 0;
  /// When the standby last looked.
  Progress mark_;
  /// The last thread to leave. Each joins the one before it, and `stop` joins the last.
  std::thread departed_;
  std::condition_variable all_left_;
};

}  // namespace mainspring::detail
