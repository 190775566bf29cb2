#pragma once

#include <mainspring/detail/coroutine.hpp>

namespace mainspring::detail {

struct CarriedContext;

/// One accepted call. While it or a copy lives, the App does not destroy the call's object.
class WorkGuard {
 public:
  /// While it lives, what this thread does is part of the call, so it never waits for the call.
  class Inside {
   public:
    explicit Inside(const WorkGuard& guard) noexcept;
    Inside(const Inside&) = delete;
    ~Inside();

   private:
    const Route* outer_;
  };

  /// Takes the caller's context, too.
  explicit WorkGuard(Route& route);
  WorkGuard(const WorkGuard& other) noexcept;
  WorkGuard(WorkGuard&& other) noexcept
      : route_(other.route_),
        context_(other.context_),
        counted_(std::exchange(other.counted_, false)) {}
  ~WorkGuard() {
    if (counted_) release();
  }

  /// If not, the call must be refused.
  [[nodiscard]] bool accepted() const noexcept { return counted_; }

  /// Runs `body` as this call, and returns what it throws or, past the stop's deadline, CallError.
  template <class F>
  std::exception_ptr run(F& body) const noexcept {
    return run([](void* erased) { (*static_cast<F*>(erased))(); }, &body);
  }
  [[nodiscard]] std::exception_ptr refusal(Refusal reason) const noexcept;
  void report(std::exception_ptr error) const noexcept;

 private:
  std::exception_ptr run(void (*call)(void*), void* body) const noexcept;
  void release() noexcept;

  Route* route_;
  CarriedContext* context_ = nullptr;
  bool counted_ = false;
};

template <class F>
class PostedCall {
 public:
  template <class Body>
  PostedCall(WorkGuard&& guard, Body&& body)
      : guard_(std::move(guard)), body_(std::forward<Body>(body)) {}
  PostedCall(PostedCall&& other) noexcept(std::is_nothrow_move_constructible_v<F>)
      : guard_(std::move(other.guard_)), body_(std::move(other.body_)) {}
  ~PostedCall() {
    if (std::is_trivially_destructible_v<F> || !guard_.accepted()) {
      body_.~F();
    } else {
      const WorkGuard::Inside inside(guard_);
      body_.~F();
    }
  }

  void operator()() noexcept {
    if (auto error = guard_.run(body_)) guard_.report(std::move(error));
  }
  void refuse(Refusal reason) noexcept { guard_.report(guard_.refusal(reason)); }

 private:
  WorkGuard guard_;
  union {
    F body_;  // The arguments' destructors are part of the call.
  };
};

template <class F>
using CallResult = Unwrapped<decltype(detail::start(std::declval<F&>()))>;

/// A call and its result in one allocation, so that a waiter can run it in place.
template <class F, class R = CallResult<F>>
class CallState final : public FutureState<R> {
 public:
  template <class Body>
  CallState(const std::shared_ptr<Route>& route, Body&& body)
      : guard_(*route), body_(std::in_place, std::forward<Body>(body)) {
    this->queue_on(route);
  }

  [[nodiscard]] bool accepted() const noexcept { return guard_.accepted(); }

  /// What the executor holds.
  struct Handle {
    std::shared_ptr<CallState> state;

    void operator()() noexcept {
      if (CallState& call = *state; call.claim()) call.run_claimed(std::move(state));
    }
    void refuse(Refusal reason) noexcept {
      if (!state->claim()) return;
      WorkGuard& guard = state->guard_;
      Turn turn{std::move(guard), std::move(state)};
      const WorkGuard::Inside inside(turn.guard);
      turn.call().fail(turn.guard.refusal(reason));
    }
    [[nodiscard]] bool spent() const noexcept { return !state->queued(); }
  };

 private:
  // Ends a call in order: the arguments go, then the state (which may report an unread error), and
  // only then does the call stop counting as pending.
  struct Turn {
    WorkGuard guard;
    std::shared_ptr<FutureState<R>> state;

    Turn(WorkGuard held, std::shared_ptr<FutureState<R>> owner) noexcept
        : guard(std::move(held)), state(std::move(owner)) {}
    Turn(Turn&&) noexcept = default;
    ~Turn() {
      if (!state) return;
      const WorkGuard::Inside inside(guard);
      call().body_.reset();
      state.reset();
    }
    [[nodiscard]] WorkGuard::Inside enter() const noexcept { return WorkGuard::Inside(guard); }
    [[nodiscard]] CallState& call() const noexcept { return static_cast<CallState&>(*state); }
  };

  void run_claimed(std::shared_ptr<FutureCore>&& self) noexcept override {
    Turn turn{std::move(guard_), std::static_pointer_cast<FutureState<R>>(std::move(self))};
    bool started = false;
    bool finished = true;
    auto work = [&] {
      started = true;
      finished = detail::fulfil(
          turn.state, [&] { return detail::start(*body_); },
          [&] { return Turn{turn.guard, turn.state}; });
    };
    if (auto error = turn.guard.run(work)) {
      const WorkGuard::Inside inside(turn.guard);
      started ? turn.guard.report(std::move(error)) : this->fail(std::move(error));
    }
    if (finished) return;
    const WorkGuard::Inside inside(turn.guard);
    turn.state.reset();
  }

  WorkGuard guard_;
  std::optional<F> body_;
};

}  // namespace mainspring::detail
