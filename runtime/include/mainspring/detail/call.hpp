#pragma once

#include <mainspring/detail/body.hpp>
#include <mainspring/task.hpp>

namespace mainspring::detail {

struct CallExtras;
class Endpoint;
class Execution;

/// One accepted call. While it lives, the App does not destroy the call's object.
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
  explicit WorkGuard(Endpoint& endpoint);
  WorkGuard(WorkGuard&& other) noexcept
      : endpoint_(other.endpoint_),
        extras_(other.extras_),
        counted_(std::exchange(other.counted_, false)) {}
  ~WorkGuard() {
    if (counted_) release();
  }

  /// If not, the call must be refused.
  [[nodiscard]] bool accepted() const noexcept { return counted_; }
  [[nodiscard]] std::exception_ptr refusal(Refusal reason) const noexcept;

  // For a call without a Future, whose errors are reported.

  void run(Body& body) const noexcept;
  void refuse(Refusal reason) const noexcept;

 private:
  friend class AwaitedCall;

  void prepare(Execution& execution) const noexcept;
  void release() noexcept;

  Endpoint* endpoint_;
  CallExtras* extras_ = nullptr;
  bool counted_ = false;
};

/// A call without a Future, which lives in its Task.
template <class F>
class PostedCall {
 public:
  static constexpr bool moves_quietly = detail::moves_quietly<F>;

  template <class Callable>
  PostedCall(WorkGuard&& guard, Callable&& callable)
      : guard_(std::move(guard)), callable_(std::forward<Callable>(callable)) {}
  PostedCall(PostedCall&& other) noexcept(std::is_nothrow_move_constructible_v<F>)
      : guard_(std::move(other.guard_)), callable_(std::move(other.callable_)) {}
  ~PostedCall() {
    if (std::is_trivially_destructible_v<F> || !guard_.accepted()) {
      callable_.~F();
    } else {
      const WorkGuard::Inside inside(guard_);
      callable_.~F();
    }
  }

  void operator()() noexcept {
    struct Posted final : Body {
      explicit Posted(F& of) noexcept : callable(of) {}
      void call() override { callable(); }
      F& callable;
    } body(callable_);
    guard_.run(body);
  }
  void refuse(Refusal reason) noexcept { guard_.refuse(reason); }

 private:
  WorkGuard guard_;
  union {
    F callable_;  // The arguments' destructors are part of the call.
  };
};

/// The part of a call with a Future that does not depend on its types.
class AwaitedCall {
 public:
  /// What the executor holds.
  struct Handle {
    static constexpr bool moves_quietly = true;

    std::shared_ptr<FutureCore> state;
    AwaitedCall* call;

    void operator()() noexcept {
      if (state->claim()) call->run(std::move(state));
    }
    void refuse(Refusal reason) noexcept {
      if (state->claim()) call->finish(std::move(state), call->guard_.refusal(reason));
    }
    [[nodiscard]] bool spent() const noexcept { return !state->queued(); }
  };

  [[nodiscard]] bool accepted() const noexcept { return guard_.accepted(); }

 protected:
  AwaitedCall(Endpoint& endpoint, FutureCore& state, Body& body);
  ~AwaitedCall();

  /// `state` owns this.
  void run(std::shared_ptr<FutureCore>&& state) noexcept;
  /// Completes the Future with the body's result.
  virtual void deliver() noexcept = 0;
  virtual void destroy_callable() noexcept = 0;

 private:
  void end(std::shared_ptr<FutureCore>&& state) noexcept;
  void finish(std::shared_ptr<FutureCore> state, std::exception_ptr error) noexcept;

  WorkGuard guard_;
  Body& body_;
  std::unique_ptr<Execution> execution_;
};

template <class F>
using Started = decltype(detail::start(std::declval<F&>()));
template <class F>
using CallResult = Unwrapped<Started<F>>;

/// A call and its result in one allocation, so that a waiter can run it in place.
template <class F>
class CallState final : public FutureState<CallResult<F>>,
                        private BodyWithResult<Started<F>>,
                        public AwaitedCall {
 public:
  template <class Callable>
  CallState(Endpoint& endpoint, Callable&& callable)
      : AwaitedCall(endpoint, *this, *this),
        callable_(std::in_place, std::forward<Callable>(callable)) {}

 private:
  void run_claimed(std::shared_ptr<FutureCore>&& self) noexcept override { run(std::move(self)); }
  void call() override {
    this->keep([this] { return detail::start(*callable_); });
  }
  void deliver() noexcept override {
    detail::settle(*this, [&]() -> CallResult<F> {
      if constexpr (IsFuture<Started<F>>) {
        return this->result->get();
      } else if constexpr (!std::is_void_v<Started<F>>) {
        return std::move(*this->result);
      }
    });
  }
  void destroy_callable() noexcept override {
    this->result.reset();
    callable_.reset();
  }

  std::optional<F> callable_;
};

}  // namespace mainspring::detail
