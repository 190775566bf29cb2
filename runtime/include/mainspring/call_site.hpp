#pragma once

#include <mainspring/detail/coroutine.hpp>
#include <mainspring/task.hpp>

#include <string>

namespace mainspring {
namespace detail {

struct CarriedContext;

/// One accepted call. While it lives, the App does not destroy the call's object.
class Ticket {
 public:
  /// Takes the caller's context, too. The ticket is refused if the App or object has stopped.
  explicit Ticket(Route& route);
  Ticket(Ticket&& other) noexcept
      : route_(std::exchange(other.route_, nullptr)), context_(other.context_) {}
  ~Ticket() {
    if (route_ != nullptr) release();
  }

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
  CarriedContext* context_;
};

template <class F>
struct PostedCall {
  Ticket ticket;  // First, so that the arguments are destroyed while the object is still held.
  F body;

  void operator()() noexcept {
    if (auto error = ticket.run(body)) ticket.report(std::move(error));
  }
  void refuse(Refusal reason) noexcept { ticket.report(ticket.refusal(reason)); }
};

template <class F>
using CallResult = Unwrapped<decltype(start(std::declval<F&>()))>;

/// A call and its result in one allocation, so that a waiter can run it in place.
template <class F, class R = CallResult<F>>
class CallState final : public FutureState<R> {
 public:
  template <class Body>
  static std::shared_ptr<CallState> make(const std::shared_ptr<Route>& route, Body&& body) {
    auto state = std::make_shared<CallState>();
    state->call_.emplace(Ticket(*route), std::forward<Body>(body));
    state->self_ = state;
    state->queue_on(route);
    return state;
  }

  /// What the executor holds.
  struct Handle {
    std::shared_ptr<CallState> state;

    explicit Handle(std::shared_ptr<CallState> held) noexcept : state(std::move(held)) {}
    Handle(Handle&&) noexcept = default;
    ~Handle() {
      if (state && state->claim()) state->call_.reset();
    }
    void operator()() noexcept {
      if (const auto held = std::move(state); held->claim()) held->run_claimed();
    }
    void refuse(Refusal reason) noexcept {
      if (state->claim()) state->end_with(state->call_->ticket.refusal(reason));
    }
  };

 private:
  struct Call {
    template <class Body>
    Call(Ticket&& accepted, Body&& work)
        : ticket(std::move(accepted)), body(std::forward<Body>(work)) {}
    Ticket ticket;
    F body;
  };

  void run_claimed() noexcept override {
    const std::shared_ptr<FutureState<R>> self = self_.lock();
    bool started = false;
    auto body = [&] {
      started = true;
      fulfil(self, [&] { return start(call_->body); }, [this] { let_go(); });
    };
    if (auto error = call_->ticket.run(body); !started) return end_with(std::move(error));
    let_go();
  }

  void end_with(std::exception_ptr error) noexcept {
    this->fail(std::move(error));
    call_.reset();
  }

  // The arguments stay until the body has returned and any Future that it returned is complete.
  void let_go() noexcept {
    if (half_done_.exchange(true, std::memory_order_acq_rel)) call_.reset();
  }

  std::optional<Call> call_;
  std::weak_ptr<CallState> self_;
  std::atomic<bool> half_done_{false};
};

}  // namespace detail

/// A named way into an App's executor: what each `[[async]]` method calls through.
///
/// Calls may be made from any thread. Each is accounted to the site's object, which outlives it.
/// A call throws CallError only when its executor's policy rejects it to the caller. Otherwise a
/// call that cannot run completes its Future with CallError or, if it has none, is reported.
/// The site may outlive its App, and then refuses every call. A default one must not be called.
class CallSite {
 public:
  CallSite() noexcept = default;
  explicit CallSite(std::shared_ptr<detail::Route> route) noexcept : route_(std::move(route)) {}

  explicit operator bool() const noexcept { return route_ != nullptr; }

  /// Fire and forget. A small callable that returns void costs no allocation.
  template <class F>
  void post(F&& body) const {
    if constexpr (std::is_void_v<std::invoke_result_t<std::decay_t<F>&>>) {
      send(detail::PostedCall<std::decay_t<F>>{detail::Ticket(*route_), std::forward<F>(body)});
    } else {
      submit(std::forward<F>(body));
    }
  }

  /// The Future of what `body` returns. A Future or `asio::awaitable` that it returns is followed.
  template <class F>
  auto submit(F&& body) const {
    using State = detail::CallState<std::decay_t<F>>;
    auto state = State::make(route_, std::forward<F>(body));
    send(typename State::Handle(state));
    return detail::FutureAccess::adopt<detail::CallResult<std::decay_t<F>>>(std::move(state));
  }

  /// Makes the call, and gives its result in the form that `body` itself returns: nothing, a
  /// Future, or a coroutine that awaits it.
  template <class F, class Result = std::invoke_result_t<std::decay_t<F>&>>
  Result call(F&& body) const {
    if constexpr (std::is_void_v<Result>) {
      post(std::forward<F>(body));
    } else if constexpr (detail::KnownCoroutine<Result>) {
      return detail::Coroutine<Result>::await(submit(std::forward<F>(body)));
    } else {
      return submit(std::forward<F>(body));
    }
  }

  /// For a durable method: stores the encoded arguments before it returns. Throws Error if it
  /// cannot.
  void store(std::string arguments) const;

 private:
  void send(Task&& task) const;

  std::shared_ptr<detail::Route> route_;
};

}  // namespace mainspring
