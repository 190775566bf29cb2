#pragma once

#include "execute/queue_executor.hpp"

namespace mainspring::detail {

class FutureCore;

/// Runs tasks one at a time and in order, in turns on another executor. Its own queue is bounded as
/// that executor's is, except that `caller_runs` would break the order and so waits.
class Serial final : public QueueExecutor, public std::enable_shared_from_this<Serial> {
 public:
  explicit Serial(std::shared_ptr<Executor> target);

  [[nodiscard]] Executor& target() const noexcept { return *target_; }
  [[nodiscard]] bool contains_this_thread() const noexcept;

  /// For a thread that waits for `awaited` while the target has no thread to spare: takes the turn
  /// that is waiting, and runs the queue as far as that call.
  void rescue(const FutureCore& awaited) noexcept;

  /// Says, while it lives, that a stop hook has the turn. That may be joining the very thread that
  /// waits for the next one.
  class StopHook {
   public:
    explicit StopHook(Serial& serial) noexcept : serial_(serial) {
      serial_.stop_hook_began_ = std::chrono::steady_clock::now();
    }
    StopHook(const StopHook&) = delete;
    ~StopHook() { serial_.stop_hook_began_ = Time::max(); }

   private:
    Serial& serial_;
  };

  /// Whether a stop hook has had the turn for so long that a waiter should give up.
  [[nodiscard]] bool is_held_by_stop_hook() const noexcept;

 private:
  using Time = std::chrono::steady_clock::time_point;
  enum class State { idle, scheduled, running };
  struct TurnTask;

  Pushed push(Task& task, std::size_t allowance) override;
  void schedule() noexcept;
  bool claim() noexcept;
  void take_turn(const FutureCore* until) noexcept;
  /// Returns whether another turn is needed.
  bool end_turn() noexcept;

  const std::shared_ptr<Executor> target_;
  std::mutex mutex_;
  std::atomic<State> state_{State::idle};
  std::atomic<Time> stop_hook_began_{Time::max()};
};

}  // namespace mainspring::detail
