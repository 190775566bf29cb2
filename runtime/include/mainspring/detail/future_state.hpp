#pragma once

#include <mainspring/error.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace mainspring::detail {

class Route;

struct Unit {};
template <class R>
using Stored = std::conditional_t<std::is_void_v<R>, Unit, R>;

/// Runs once, when a state completes, and is then destroyed.
struct Continuation {
  Continuation() = default;
  Continuation(const Continuation&) = delete;
  virtual ~Continuation() = default;
  virtual void resume() noexcept = 0;
};

class FutureCore;
using Futures = std::vector<std::shared_ptr<FutureCore>>;

/// The part of a Future's shared state that does not depend on the result's type. Thread-safe.
///
/// Its producer completes it once. `cancel` may get there first, and then nobody reads what the
/// producer gives.
class FutureCore {
 public:
  FutureCore() noexcept;
  FutureCore(const FutureCore&) = delete;
  /// Reports an error that nobody has read.
  virtual ~FutureCore();

  [[nodiscard]] bool ready() const noexcept { return has(is_ready); }
  /// Returns whether `state` is complete. Without a `timeout`, it always is.
  static bool wait(const std::shared_ptr<FutureCore>& state,
                   std::optional<std::chrono::nanoseconds> timeout);
  void when_ready(std::unique_ptr<Continuation> continuation) noexcept;

  void complete() noexcept;
  void fail(std::exception_ptr error) noexcept;
  /// Once ready: the error, if any.
  [[nodiscard]] std::exception_ptr error() const noexcept;
  /// The same, and it now counts as read.
  std::exception_ptr take_error() noexcept;

  /// Completes `state` with CallError, and withdraws the work that it waits for.
  static void cancel(const std::shared_ptr<FutureCore>& state, Refusal reason) noexcept;
  static void cancel_after(const std::shared_ptr<FutureCore>& state,
                           std::chrono::nanoseconds timeout);
  /// Whether a Future that waits for this one has been cancelled, or this one itself.
  [[nodiscard]] bool is_unwanted() const noexcept { return has(unwanted); }

  /// Says what this state waits for, so that a worker can run that instead of blocking on it.
  void depend_on(const std::shared_ptr<FutureCore>& source) noexcept;
  /// Makes this state's errors be reported under the same name as those of `source`.
  void inherit_origin(const FutureCore& source) noexcept {
    if (!origin_) origin_ = source.origin_;
  }

  /// Marks this as the state of a call that is about to be queued on `origin`.
  void queue_on(std::shared_ptr<Route> origin) noexcept;
  /// Whoever claims a queued call first, its executor or a waiter, runs or refuses it.
  bool claim() noexcept { return take(is_queued); }
  /// For a call that awaits its retry. False if `cancel` has taken it.
  bool requeue() noexcept;
  [[nodiscard]] bool queued() const noexcept { return has(is_queued); }

 protected:
  friend class AwaitedCall;
  friend class Waiter;

  enum Flag : std::uint32_t {
    is_ready = 1,
    has_continuation = 2,
    has_sleeper = 4,
    is_queued = 8,
    awaits_retry = 16,
    was_cancelled = 32,
    was_timed_out = 64,
    was_read = 128,
    unwanted = 256,
    has_deadline = 512,
    has_many_sources = 1024,
    needs_one_source = 2048,
  };
  [[nodiscard]] bool has(std::uint32_t any) const noexcept {
    return (flags_.load(std::memory_order_acquire) & any) != 0;
  }
  /// Returns the flags from before.
  std::uint32_t set(std::uint32_t flags) noexcept {
    return flags_.fetch_or(flags, std::memory_order_acq_rel);
  }
  bool take(Flag flag) noexcept {
    return (flags_.fetch_and(~std::uint32_t{flag}, std::memory_order_acq_rel) & flag) != 0;
  }

  /// `self` owns this state.
  virtual void run_claimed(std::shared_ptr<FutureCore>&& /*self*/) noexcept {}
  /// What this state waits for. Of many, one that leads to a queued call.
  [[nodiscard]] virtual std::shared_ptr<FutureCore> source() const;
  /// Gives up this state's own work, and adds all that it waits for to `sources`.
  virtual void withdraw(const std::shared_ptr<FutureCore>& self, Futures& sources) noexcept;
  /// Whether `state` is a call that is still queued, or waits for one.
  static bool leads_to_queued_call(std::shared_ptr<FutureCore> state);

 private:
  class Deadline;

  static void withdraw_all(std::shared_ptr<FutureCore> state) noexcept;
  void announce(std::uint32_t flags_before) noexcept;

  std::atomic<std::uint32_t> flags_{0};
  std::exception_ptr error_;
  std::unique_ptr<Continuation> continuation_;
  std::shared_ptr<Route> origin_;
  std::weak_ptr<FutureCore> source_;
  std::unique_ptr<Deadline> deadline_;
};

template <class R>
struct FutureState : FutureCore {
  std::optional<Stored<R>> value;
};

template <class F>
std::unique_ptr<Continuation> make_continuation(F callable) {
  struct Holder final : Continuation {
    explicit Holder(F&& f) : held(std::move(f)) {}
    void resume() noexcept override { held(); }
    F held;
  };
  return std::make_unique<Holder>(std::move(callable));
}

[[noreturn]] void throw_spent_future();
std::exception_ptr broken_promise();
[[noreturn]] void throw_cancelled();

}  // namespace mainspring::detail
