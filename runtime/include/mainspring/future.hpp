#pragma once

#include <mainspring/detail/future_state.hpp>
#include <mainspring/error.hpp>

#include <concepts>
#include <coroutine>

namespace mainspring {

template <class R>
class Future;

namespace detail {

struct FutureAccess;

/// Defined by <mainspring/asio.hpp>.
template <class R, class Token>
struct AsioWait;

template <class T>
struct Unwrap {
  using type = T;
};
template <class R>
struct Unwrap<Future<R>> {
  using type = R;
};
template <class T>
using Unwrapped = typename Unwrap<T>::type;
template <class T>
concept IsFuture = !std::same_as<T, Unwrapped<T>>;

// Only for void: asking a generic callable could instantiate it.
template <class F, class R>
concept TakesNothing = std::is_void_v<R> && std::invocable<F&>;

template <class T>
concept AnyCoroutine = requires { typename std::coroutine_traits<T>::promise_type; };

template <class R, class F>
void fulfil(const std::shared_ptr<FutureState<R>>& target, F&& produce) noexcept;

}  // namespace detail

// GCC can mistake the move of a Future<std::optional<T>> for a read of what is not there.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// The result of an asynchronous call. It always completes: with a value, with the call's
/// exception, or with CallError if the call never ran.
///
/// Move-only, and for one thread at a time. Dropping it neither waits nor cancels; an exception
/// that nobody has read then goes to the App's error handler. `get`, `then`, `within` and
/// `co_await` spend it, and using a spent Future throws Error.
template <class R>
class Future {
  static_assert(!std::is_reference_v<R>, "a Future owns its result: return a value");

 public:
  using value_type = R;

  /// Complete with what `return {};` would give as an `R`.
  Future() noexcept(std::is_nothrow_default_constructible_v<detail::Stored<R>>)
    requires std::is_default_constructible_v<detail::Stored<R>>
      : value_(std::in_place) {}

  /// A Future that is complete with `value`.
  template <class Value = detail::Stored<R>>
    requires(!detail::IsFuture<std::remove_cvref_t<Value>> &&
             std::is_convertible_v<Value, detail::Stored<R>>)
  Future(Value&& value)  // NOLINT(bugprone-forwarding-reference-overload)
      : value_(std::in_place, std::forward<Value>(value)) {}

  Future(Future&& other) noexcept(std::is_nothrow_move_constructible_v<detail::Stored<R>>)
      : state_(std::move(other.state_)) {
    take_value(other);
  }
  Future& operator=(Future&& other) noexcept(
      std::is_nothrow_move_constructible_v<detail::Stored<R>>) {
    if (this == &other) return *this;
    state_ = std::move(other.state_);
    value_.reset();
    take_value(other);
    return *this;
  }

  /// False once it is spent or moved from.
  [[nodiscard]] bool valid() const noexcept { return state_ || value_; }
  [[nodiscard]] bool ready() const noexcept { return state_ ? state_->ready() : valid(); }

  /// Blocks until it is complete. A pool's thread may run the call itself if that is still queued.
  /// Throws Error inside the serial object that would have to run the call.
  void wait() const {
    require_valid();
    if (!ready()) detail::FutureCore::wait(state_, std::nullopt);
  }

  /// Blocks for at most `timeout`, and returns whether it is complete. In an App's own work that is
  /// time on the App's clock, and elsewhere real time.
  bool wait_for(std::chrono::nanoseconds timeout) const {
    require_valid();
    return ready() || detail::FutureCore::wait(state_, timeout);
  }

  /// Completes it at once with CallError, unless it is complete. The call that it waits for is
  /// taken out of its queue or, if it is running, asked to stop.
  void cancel() {
    require_valid();
    if (state_) detail::FutureCore::cancel(state_, Refusal::cancelled);
  }

  /// This Future, which is cancelled as `timed_out` if it is not complete after `timeout` on the
  /// App's clock.
  [[nodiscard]] Future within(std::chrono::nanoseconds timeout) {
    require_valid();
    if (state_) detail::FutureCore::cancel_after(state_, timeout);
    return std::move(*this);
  }

  /// Waits, and returns the value or throws the error.
  R get() {
    wait();
    Future spent(std::move(*this));
    if (spent.state_) {
      if (auto error = spent.state_->take_error()) std::rethrow_exception(std::move(error));
    }
    if constexpr (!std::is_void_v<R>) {
      return std::move(spent.state_ ? *spent.state_->value : *spent.value_);
    }
  }

  /// Calls `next` when this is complete: on the thread that completes it, or at once if it already
  /// is. `next` takes the value, and then an error passes it by; or it takes the complete
  /// Future<R>, to handle errors too. Returns the Future of what `next` returns.
  template <class F>
  auto then(F next) {
    using Next = detail::Unwrapped<decltype(feed(next, std::move(*this)))>;
    static_assert(!detail::AnyCoroutine<Next>,
                  "nothing would run the coroutine that `next` returns: return app.submit(...) "
                  "from it, or co_await this Future");
    require_valid();
    auto target = std::make_shared<detail::FutureState<Next>>();
    if (state_) {
      target->inherit_origin(*state_);
      target->depend_on(state_);
    }
    when_ready([target, held = std::move(next)](Future done) mutable {
      detail::fulfil(target, [&] {
        if (!handles_errors<F> && target->is_unwanted()) detail::throw_cancelled();
        return feed(held, std::move(done));
      });
    });
    return Future<Next>(std::move(target));
  }

  /// Resumes the awaiting coroutine on the thread that completes this. An `asio::awaitable`
  /// resumes on its own executor instead: include <mainspring/asio.hpp>.
  auto operator co_await() {
    struct Awaiter {
      Future future;
      std::atomic<bool> other_arrived{false};

      [[nodiscard]] bool await_ready() const { return future.ready() || !future.valid(); }
      // Whichever of this and the completion comes second goes on, so the stack does not grow.
      bool await_suspend(std::coroutine_handle<> waiting) {
        const auto state = future.state_;
        state->when_ready(detail::make_continuation([this, waiting] {
          if (other_arrived.exchange(true)) waiting.resume();
        }));
        return !other_arrived.exchange(true);
      }
      R await_resume() { return future.get(); }
    };
    return Awaiter{std::move(*this)};
  }

  /// With <mainspring/asio.hpp>, a Future is an Asio asynchronous operation.
  template <class Token>
  auto operator()(Token&& token)
      -> decltype(detail::AsioWait<R, Token>::initiate(*this, std::forward<Token>(token))) {
    return detail::AsioWait<R, Token>::initiate(*this, std::forward<Token>(token));
  }

 private:
  template <class>
  friend class Future;
  friend struct detail::FutureAccess;

  explicit Future(std::shared_ptr<detail::FutureState<R>> state) noexcept
      : state_(std::move(state)) {}

  // Copying a small optional whole would stall on the separate stores that have just made it.
  void take_value(Future& other) {
    if (other.value_) value_.emplace(std::move(*other.value_));
    other.value_.reset();
  }

  void require_valid() const {
    if (!valid()) detail::throw_spent_future();
  }

  template <class F>
  static auto feed(F& next, Future&& done) {
    if constexpr (detail::TakesNothing<F, R>) {
      done.get();
      return next();
    } else if constexpr (takes_value<F>) {
      return next(done.get());
    } else {
      return next(std::move(done));
    }
  }

  // A generic callable gets the value: asking whether it takes a Future would instantiate it.
  template <class F>
  static constexpr bool takes_value = [] {
    if constexpr (std::is_void_v<R>) {
      return false;
    } else if constexpr (requires { &F::operator(); } || std::is_pointer_v<F>) {
      return !std::invocable<F&, Future>;
    } else {
      return true;
    }
  }();

  template <class F>
  static constexpr bool handles_errors = !takes_value<F> && !detail::TakesNothing<F, R>;

  template <class F>
  void when_ready(F callback) {
    if (ready()) return callback(std::move(*this));
    const auto state = std::move(state_);
    state->when_ready(detail::make_continuation(
        [state, held = std::move(callback)]() mutable { held(Future(std::move(state))); }));
  }

  std::shared_ptr<detail::FutureState<R>> state_;
  std::optional<detail::Stored<R>> value_;
};

#pragma GCC diagnostic pop

namespace detail {

struct FutureAccess {
  template <class R>
  static Future<R> adopt(std::shared_ptr<FutureState<R>> state) noexcept {
    return Future<R>(std::move(state));
  }
  template <class R>
  static const std::shared_ptr<FutureState<R>>& state(const Future<R>& future) noexcept {
    return future.state_;
  }
  /// Of a complete Future: its value, or null if it has an error.
  template <class R>
  static const Stored<R>* value(const Future<R>& future) noexcept {
    if (!future.state_) return std::addressof(*future.value_);
    if (future.state_->error()) return nullptr;
    return future.state_->value ? std::addressof(*future.state_->value) : nullptr;
  }
  /// Passes the Future, once complete, to `callback`, which must not throw.
  template <class R, class F>
  static void when_ready(Future<R> future, F callback) {
    future.require_valid();
    future.when_ready(std::move(callback));
  }
};

/// Completes `target` with what `produce` returns or throws.
template <class R, class F>
void settle(FutureState<R>& target, F&& produce) noexcept {
  std::exception_ptr error;
  try {
    if constexpr (std::is_void_v<R>) {
      produce();
    } else {
      target.value.emplace(produce());
    }
  } catch (...) {
    error = std::current_exception();
  }
  error ? target.fail(std::move(error)) : target.complete();
}

/// Like `settle`, but follows a Future that `produce` returns.
template <class R, class F>
void fulfil(const std::shared_ptr<FutureState<R>>& target, F&& produce) noexcept {
  if constexpr (IsFuture<decltype(produce())>) {
    try {
      Future<R> inner = produce();
      target->depend_on(FutureAccess::state(inner));
      FutureAccess::when_ready(std::move(inner), [target](Future<R> done) {
        settle(*target, [&] { return done.get(); });
      });
    } catch (...) {
      target->fail(std::current_exception());
    }
  } else {
    settle(*target, produce);
  }
}

}  // namespace detail

/// Completes a Future by hand, to bridge a callback API. Move-only, and for one thread at a time.
/// The first completion counts. Dropping it unset completes the Future with CallError.
template <class R>
class Promise {
 public:
  Promise() = default;
  Promise(Promise&&) noexcept = default;
  Promise& operator=(Promise other) noexcept {
    state_.swap(other.state_);
    std::swap(future_, other.future_);
    return *this;
  }
  ~Promise() {
    if (state_ && !future_.valid()) set_error(detail::broken_promise());
  }

  /// The one Future of this promise. A second call gives a spent one.
  [[nodiscard]] Future<R> future() { return std::move(future_); }

  template <class... Value>
  void set_value(Value&&... value) {
    if (!state_) return;
    state_->value.emplace(std::forward<Value>(value)...);
    std::exchange(state_, nullptr)->complete();
  }

  void set_error(std::exception_ptr error) noexcept {
    if (state_) std::exchange(state_, nullptr)->fail(std::move(error));
  }

 private:
  std::shared_ptr<detail::FutureState<R>> state_ = std::make_shared<detail::FutureState<R>>();
  Future<R> future_ = detail::FutureAccess::adopt(state_);
};

}  // namespace mainspring

#include <mainspring/detail/when.hpp>
