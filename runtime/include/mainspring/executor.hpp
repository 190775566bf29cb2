#pragma once

#include <mainspring/task.hpp>
#include <mainspring/time.hpp>

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace mainspring {

/// A snapshot of an executor. One that does not keep a figure leaves it 0.
struct ExecutorStats {
  std::size_t threads = 0;
  std::size_t max_threads = 0;
  std::size_t running = 0;
  std::size_t queued = 0;
  std::uint64_t completed = 0;
  /// Tasks that were rejected, discarded or evicted.
  std::uint64_t rejected = 0;
};

/// Somewhere to run tasks. Every member may be called from any thread.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Sees to it that `task` is run or refused. If it throws instead, it leaves `task` as it was.
  virtual void execute(Task&& task) = 0;

  [[nodiscard]] virtual ExecutorStats stats() const { return {}; }
};

/// What a pool does with a task when all its threads are busy and its queue is full.
enum class Rejection {
  /// The caller waits for room. Mainspring's own threads and an adopted Asio loop queue past the
  /// bound instead, by up to `max_overflow` tasks, and then get CallError.
  wait,
  abort,           ///< The caller gets CallError.
  caller_runs,     ///< The task runs on the caller's thread.
  discard,         ///< The task is refused as `rejected`.
  discard_oldest,  ///< The oldest queued task is refused as `evicted`.
};

inline constexpr std::size_t max_overflow = 1'000'000;
inline constexpr std::size_t max_pool_threads = 10'000;

/// For `PoolOptions::queue_capacity`: no bound.
inline constexpr std::nullopt_t unbounded = std::nullopt;

/// What a stop does with tasks that have not started.
enum class Queued {
  run,
  refuse,
};

struct PoolOptions {
  /// Threads that stay when idle. They start when work first needs them.
  std::size_t core_size = 1;
  std::size_t max_size = 64;
  /// How many tasks may wait beside those that `max_size` threads can run.
  std::optional<std::size_t> queue_capacity = 10'000;
  /// How long a thread beyond the core stays idle.
  Duration keep_alive = std::chrono::seconds(60);
  /// Threads are named with this and a number, cut to the system's 15 bytes. By default an App's
  /// pool uses its own name.
  std::string thread_name_prefix{};
  Rejection rejection_policy = Rejection::wait;
  /// False ends each thread after one task.
  bool reuse_threads = true;
  /// Gets what a plain task throws, and a CallError for one that is refused. The default prints to
  /// standard error. Calls made through an App report to `App::on_error` instead.
  std::function<void(std::exception_ptr)> on_error{};

  /// A new thread for every task, which ends with it. At the cap, the caller waits.
  static PoolOptions thread_per_task(std::size_t cap);
};

/// Throws Error, naming the option, if one is out of range.
void validate(const PoolOptions& options);

namespace detail {
class Pool;
}

/// A bounded pool that starts tasks in order and grows while they wait. Owns its threads.
class ThreadPool final : public Executor {
 public:
  /// Throws Error if the options are out of range.
  explicit ThreadPool(PoolOptions options = {});
  /// Runs what is queued, and waits for it.
  ~ThreadPool() override;

  /// Throws CallError as the rejection policy says, and if the pool has no thread and the system
  /// will not give it one. After `stop`, only the pool's own tasks can add more.
  void execute(Task&& task) override;
  [[nodiscard]] ExecutorStats stats() const override;

  /// Waits for the running tasks and ends the threads. From a task of the pool, does not wait.
  void stop(Queued queued = Queued::run);

 private:
  friend class detail::Pool;
  std::shared_ptr<detail::Pool> pool_;
};

/// Runs each task at once, on the caller's thread.
class InlineExecutor final : public Executor {
 public:
  void execute(Task&& task) override { task(); }
};

/// Adapts an executor of your own. `submit` is called from any thread, and passes on a copyable
/// function to be called once. Dropping that function uncalled refuses the task.
std::shared_ptr<Executor> make_executor(std::function<void(std::function<void()>)> submit);

}  // namespace mainspring
