#pragma once

#include <mainspring/detail/future_state.hpp>
#include "execute/timer.hpp"

#include <condition_variable>

namespace mainspring::detail {

class Pool;

/// States share a few mutexes, which keeps them small and <mutex> out of users' files.
struct alignas(64) Stripe {
  std::mutex mutex;
  std::condition_variable completed;

  static Stripe& of(const FutureCore* state);
  void wake_sleepers() noexcept;
};

/// One thread's wait for a state. If that thread is a pool's, the call that it waits for may have
/// no other thread to run on, so the waiter helps: it runs the call in place or, where that could
/// make it miss a deadline, has the pool lend a thread.
class Waiter final : private Timer::Entry {
 public:
  /// How deep calls that run in place may nest.
  static constexpr int max_depth = 100'000;

  Waiter(const std::shared_ptr<FutureCore>& state, std::optional<Duration> timeout) noexcept
      : state_(state), timeout_(timeout) {}

  /// Returns whether the state is complete. Throws Error if the wait could never end.
  bool wait();

 private:
  using Time = std::chrono::steady_clock::time_point;

  struct Link {
    std::shared_ptr<FutureCore> state;
    /// This state, or one that waits for it, can be complete before its sources are.
    bool can_end_early;
  };

  [[nodiscard]] std::shared_ptr<FutureCore> queued_call();
  /// Returns whether the call is worth looking at again.
  bool look_at_queued_call();
  void lend_thread(Pool& pool, std::shared_ptr<FutureCore> call);
  static void run_in_place(Pool& pool, std::shared_ptr<FutureCore> call);
  [[nodiscard]] bool spin(Time end) const noexcept;
  [[nodiscard]] bool sleep(Time end);
  Task expire() noexcept override;

  const std::shared_ptr<FutureCore>& state_;
  const std::optional<Duration> timeout_;
  /// From the state towards the call that it waits for. It is kept, so a long chain is walked once.
  std::vector<Link> path_;
  /// Alive while the thread that was lent to this waiter runs.
  std::optional<std::weak_ptr<void>> loan_;
  std::atomic<bool> has_expired_{false};
};

}  // namespace mainspring::detail
