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
        cohort_(other.cohort_),
        counted_(std::exchange(other.counted_, false)) {}
  ~WorkGuard() {
    if (counted_) release();
  }

  /// If not, the call must be refused.
  [[nodiscard]] bool accepted() const noexcept { return counted_; }
  [[nodiscard]] std::exception_ptr refusal(Refusal reason) const noexcept;

  // For a call without a Future, whose errors are reported.

  /// Makes one attempt. Returns true if there is to be another, for which `retry` must follow.
  [[nodiscard]] bool run(Body& body) noexcept;
  /// `call` has taken this guard over, which is left only with where it went.
  void retry(Task&& call) const noexcept;
  void refuse(Refusal reason) const noexcept;

 private:
  friend class AwaitedCall;
  struct Posted;

  [[nodiscard]] bool is_plain() const noexcept;
  void begin(Execution& execution, Body& body) noexcept;
  /// Returns whether the call is to be tried again. If not, `error` is its result.
  bool end(Execution& execution, const Body& body, std::exception_ptr& error) noexcept;
  void move_to(std::uint8_t cohort) noexcept;
  void release() noexcept;

  Endpoint* endpoint_;
  CallExtras* extras_ = nullptr;
  std::uint8_t cohort_ = 0;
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
      void call() override { detail::call_as(*this, callable); }
      const void* argument(std::size_t index, std::string_view& text) override {
        return detail::argument_of(callable, index, text);
      }
      F& callable;
    } body(callable_);
    if (guard_.run(body)) guard_.retry(std::move(*this));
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

    void operator()() noexcept;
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
  void withdraw(const std::shared_ptr<FutureCore>& state) noexcept;
  /// Completes the Future with the body's result.
  virtual void deliver() noexcept = 0;
  virtual void destroy_callable() noexcept = 0;

 private:
  void end(std::shared_ptr<FutureCore>&& state) noexcept;
  void finish(std::shared_ptr<FutureCore> state, std::exception_ptr error) noexcept;

  WorkGuard guard_;
  Body& body_;
  /// While an attempt that needs one goes on. The state's stripe guards it.
  std::unique_ptr<Execution> execution_;
};

template <class F>
using Started = decltype(detail::start(std::declval<ResultOf<F> (*)()>()));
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
  void withdraw(const std::shared_ptr<FutureCore>& self, Futures& sources) noexcept override {
    FutureCore::withdraw(self, sources);
    AwaitedCall::withdraw(self);
  }
  void call() override {
    this->keep(
        [this] { return detail::start([this] { return detail::call_as(*this, *callable_); }); });
  }
  const void* argument(std::size_t index, std::string_view& text) override {
    return detail::argument_of(*callable_, index, text);
  }
  void deliver() noexcept override {
    detail::settle(*this, [&]() -> CallResult<F> {
      if constexpr (IsFuture<Started<F>>) {
        return this->take_result().get();
      } else {
        return this->take_result();
      }
    });
  }
  void destroy_callable() noexcept override {
    this->drop_result();
    callable_.reset();
  }

  std::optional<F> callable_;
};

}  // namespace mainspring::detail
