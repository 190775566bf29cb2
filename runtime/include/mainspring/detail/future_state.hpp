#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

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

/// The part of a Future's shared state that does not depend on the result's type.
class FutureCore {
 public:
  FutureCore() = default;
  FutureCore(const FutureCore&) = delete;
  /// Reports an error that nobody has read.
  virtual ~FutureCore();

  [[nodiscard]] bool ready() const noexcept {
    return (flags_.load(std::memory_order_acquire) & is_ready) != 0;
  }
  /// Returns whether `state` is complete. Without `timeout`, it always is.
  static bool wait(const std::shared_ptr<FutureCore>& state,
                   std::optional<std::chrono::nanoseconds> timeout);
  void when_ready(std::unique_ptr<Continuation> continuation) noexcept;

  void complete() noexcept;
  void fail(std::exception_ptr error) noexcept;
  /// Once ready: the error, if any, which now counts as read.
  std::exception_ptr take_error() noexcept { return std::exchange(error_, nullptr); }

  /// Says what this state waits for, so that a worker can run that instead of blocking on it.
  void depend_on(const std::shared_ptr<FutureCore>& source) noexcept;
  /// Makes this state's errors be reported under the same name as those of `source`.
  void inherit_origin(const FutureCore& source) noexcept { origin_ = source.origin_; }

  /// Marks this as the state of a call that is about to be queued on `origin`.
  void queue_on(std::shared_ptr<Route> origin) noexcept;
  /// Whoever claims a queued call first, its executor or a waiter, runs or refuses it.
  bool claim() noexcept {
    return (flags_.fetch_and(~is_queued, std::memory_order_acq_rel) & is_queued) != 0;
  }
  [[nodiscard]] bool queued() const noexcept {
    return (flags_.load(std::memory_order_acquire) & is_queued) != 0;
  }

 protected:
  /// `self` owns this state.
  virtual void run_claimed(std::shared_ptr<FutureCore>&& /*self*/) noexcept {}

  /// What this state waits for.
  [[nodiscard]] virtual std::shared_ptr<FutureCore> source() const;
  /// `state` itself or what it waits for, whichever is a call that is still queued. May be null.
  static std::shared_ptr<FutureCore> queued_call(std::shared_ptr<FutureCore> state);

 private:
  class Waiter;

  static constexpr std::uint32_t is_ready = 1, has_continuation = 2, has_sleeper = 4, is_queued = 8;

  std::atomic<std::uint32_t> flags_{0};
  std::exception_ptr error_;
  std::unique_ptr<Continuation> continuation_;
  std::shared_ptr<Route> origin_;
  std::weak_ptr<FutureCore> source_;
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

}  // namespace mainspring::detail
