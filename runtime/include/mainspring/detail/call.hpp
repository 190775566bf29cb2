#pragma once

#include <mainspring/detail/coroutine.hpp>

namespace mainspring::detail {

struct CarriedContext;

/// One accepted call. While it or a copy lives, the App does not destroy the call's object.
class Ticket {
 public:
  /// While it lives, what this thread does is part of the call, so it never waits for the call.
  class Inside {
   public:
    explicit Inside(const Ticket& ticket) noexcept;
    Inside(const Inside&) = delete;
    ~Inside();

   private:
    const Route* outer_;
  };

  /// Takes the caller's context, too.
  explicit Ticket(Route& route);
  Ticket(const Ticket& other) noexcept;
  Ticket(Ticket&& other) noexcept
      : route_(other.route_),
        context_(other.context_),
        counted_(std::exchange(other.counted_, false)) {}
  ~Ticket() {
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
  PostedCall(Ticket&& ticket, Body&& body)
      : ticket_(std::move(ticket)), body_(std::forward<Body>(body)) {}
  PostedCall(PostedCall&& other) noexcept(std::is_nothrow_move_constructible_v<F>)
      : ticket_(std::move(other.ticket_)), body_(std::move(other.body_)) {}
  ~PostedCall() {
    if (std::is_trivially_destructible_v<F> || !ticket_.accepted()) {
      body_.~F();
    } else {
      const Ticket::Inside inside(ticket_);
      body_.~F();
    }
  }

  void operator()() noexcept {
    if (auto error = ticket_.run(body_)) ticket_.report(std::move(error));
  }
  void refuse(Refusal reason) noexcept { ticket_.report(ticket_.refusal(reason)); }

 private:
  Ticket ticket_;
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
      : ticket_(*route), body_(std::in_place, std::forward<Body>(body)) {
    this->queue_on(route);
  }

  [[nodiscard]] bool accepted() const noexcept { return ticket_.accepted(); }

  /// What the executor holds.
  struct Handle {
    std::shared_ptr<CallState> state;

    void operator()() noexcept {
      if (CallState& call = *state; call.claim()) call.run_claimed(std::move(state));
    }
    void refuse(Refusal reason) noexcept {
      if (!state->claim()) return;
      Ticket& ticket = state->ticket_;
      Turn turn{std::move(ticket), std::move(state)};
      const Ticket::Inside inside(turn.ticket);
      turn.call().fail(turn.ticket.refusal(reason));
    }
    [[nodiscard]] bool spent() const noexcept { return !state->queued(); }
  };

 private:
  // Ends a call in order: the arguments go, then the state (which may report an unread error), and
  // only then does the call stop counting as pending.
  struct Turn {
    Ticket ticket;
    std::shared_ptr<FutureState<R>> state;

    Turn(Ticket held, std::shared_ptr<FutureState<R>> owner) noexcept
        : ticket(std::move(held)), state(std::move(owner)) {}
    Turn(Turn&&) noexcept = default;
    ~Turn() {
      if (!state) return;
      const Ticket::Inside inside(ticket);
      call().body_.reset();
      state.reset();
    }
    [[nodiscard]] Ticket::Inside enter() const noexcept { return Ticket::Inside(ticket); }
    [[nodiscard]] CallState& call() const noexcept { return static_cast<CallState&>(*state); }
  };

  void run_claimed(std::shared_ptr<FutureCore>&& self) noexcept override {
    Turn turn{std::move(ticket_), std::static_pointer_cast<FutureState<R>>(std::move(self))};
    bool started = false;
    bool finished = true;
    auto work = [&] {
      started = true;
      finished = detail::fulfil(
          turn.state, [&] { return detail::start(*body_); },
          [&] { return Turn{turn.ticket, turn.state}; });
    };
    if (auto error = turn.ticket.run(work)) {
      const Ticket::Inside inside(turn.ticket);
      started ? turn.ticket.report(std::move(error)) : this->fail(std::move(error));
    }
    if (finished) return;
    const Ticket::Inside inside(turn.ticket);
    turn.state.reset();
  }

  Ticket ticket_;
  std::optional<F> body_;
};

}  // namespace mainspring::detail
