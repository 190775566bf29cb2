#pragma once

#include <mainspring/detail/coroutine.hpp>

namespace mainspring::detail {

/// A user's code with its arguments and its result: the end of a chain of interceptors. This one
/// has no result.
class Body {
 public:
  virtual void call() = 0;

  /// Null if it cannot be reached. A view that is made for the purpose goes into `text`.
  virtual const void* argument(std::size_t /*index*/, std::string_view& /*text*/) {
    return nullptr;
  }

  /// If the result is a Future that was not complete from the start, its state.
  [[nodiscard]] virtual std::shared_ptr<FutureCore> future() { return nullptr; }
  virtual void drop_result() noexcept {}
  [[nodiscard]] virtual bool lacks_result() const noexcept { return false; }
  /// Null if it is of another type. Waits for a Future, and throws its error.
  virtual const void* result_as(const std::type_info& /*type*/) { return nullptr; }
  // These two return false for another type. A value is moved from.
  virtual bool set_value(const std::type_info& /*type*/, void* /*value*/) { return false; }
  virtual bool set_reference(const std::type_info& /*type*/, const void* /*object*/,
                             bool /*is_const*/) noexcept {
    return false;
  }
  virtual void when_ended(EndHandler&& on_end);

  /// Whether the arguments may be needed after `call`, which then copies what it can.
  bool keeps_arguments = false;
  /// A call has moved an argument away.
  bool is_spent = false;

 protected:
  ~Body() = default;
};

/// The value that an `R` gives in the end.
template <class R>
struct Eventual {
  using type = Unwrapped<R>;
};
template <KnownCoroutine R>
struct Eventual<R> {
  using type = typename Coroutine<R>::value_type;
};

/// A Body that keeps its result, an `R`.
template <class R>
class BodyWithResult : public Body {
  using Plain = std::remove_cvref_t<R>;
  using Value = typename Eventual<R>::type;
  static constexpr bool is_deferred = !std::is_same_v<R, Value>;

 public:
  /// Unless it `lacks_result`.
  R take_result() {
    if constexpr (is_deferred && std::is_void_v<Value>) {
      if (!result_) set_future({});  // No interceptor has proceeded.
    }
    if constexpr (std::is_reference_v<R>) {
      return static_cast<R>(**result_);
    } else {
      return std::move(*result_);
    }
  }
  void drop_result() noexcept final { result_.reset(); }

  [[nodiscard]] std::shared_ptr<FutureCore> future() final {
    if constexpr (IsFuture<R>) {
      if (result_) return FutureAccess::state(*result_);
    }
    return nullptr;
  }

  [[nodiscard]] bool lacks_result() const noexcept final {
    return !result_ && !std::is_void_v<Value>;
  }

  const void* result_as(const std::type_info& type) final {
    if (!result_) return nullptr;
    if constexpr (IsFuture<R>) {
      if (type == type_id<Value>()) {
        result_->wait();
        if (const auto* value = FutureAccess::value(*result_)) return value;
        std::rethrow_exception(future()->error());
      }
    }
    return type == type_id<R>() ? address() : nullptr;
  }

  bool set_value([[maybe_unused]] const std::type_info& type, [[maybe_unused]] void* value) final {
    if constexpr (is_deferred && !std::is_void_v<Value>) {
      if (type == type_id<Value>()) return set_future(std::move(*static_cast<Value*>(value))), true;
    }
    if constexpr (!std::is_reference_v<R>) {
      if (type == type_id<R>())
        return result_.emplace(std::move(*static_cast<Plain*>(value))), true;
    }
    return false;
  }

  bool set_reference([[maybe_unused]] const std::type_info& type,
                     [[maybe_unused]] const void* object,
                     [[maybe_unused]] bool is_const) noexcept final {
    if constexpr (std::is_reference_v<R>) {
      if (type != type_id<R>() || (is_const && !std::is_const_v<std::remove_reference_t<R>>))
        return false;
      result_ = static_cast<Plain*>(const_cast<void*>(object));
    }
    return std::is_reference_v<R>;
  }

  void when_ended(EndHandler&& on_end) final {
    if (!result_) return Body::when_ended(std::move(on_end));
    if constexpr (IsFuture<R>) {
      *result_ = result_->then([held = std::move(on_end)](R done) {
        const auto& state = FutureAccess::state(done);
        held(Completion(state ? state->error() : nullptr, FutureAccess::value(done)));
        return done;
      });
    } else if constexpr (is_deferred) {
      result_.emplace(Coroutine<R>::watch(take_result(), std::move(on_end)));
    } else {
      on_end(Completion(nullptr, address(), type_id<R>()));
    }
  }

 protected:
  BodyWithResult() = default;
  ~BodyWithResult() = default;

  template <class F>
  void keep(F&& produce) {
    if constexpr (std::is_reference_v<R>) {
      auto&& referent = produce();
      result_ = std::addressof(referent);
    } else if constexpr (std::is_same_v<R, Future<void>>) {
      struct InPlace {  // Moving a Future that has just been made would stall.
        F& make;
        explicit operator R() const { return make(); }
      };
      result_.emplace(InPlace{produce});
    } else {
      result_.emplace(produce());
    }
  }

 private:
  template <class V = Value>
  void set_future(Future<std::type_identity_t<V>> complete) {
    if constexpr (IsFuture<R>) {
      result_.emplace(std::move(complete));
    } else {
      result_.emplace(Coroutine<R>::await(std::move(complete)));
    }
  }

  [[nodiscard]] const void* address() const noexcept {
    if constexpr (std::is_reference_v<R>) {
      return *result_;
    } else {
      return std::addressof(*result_);
    }
  }

  std::optional<std::conditional_t<std::is_reference_v<R>, std::remove_reference_t<R>*, Plain>>
      result_;
};

template <>
class BodyWithResult<void> : public Body {
 public:
  static void take_result() noexcept {}

 protected:
  ~BodyWithResult() = default;

  template <class F>
  static void keep(F&& produce) {
    produce();
  }
};

/// A call of a method says so with this constant. It takes the Body, and has `argument` too.
template <class F>
concept MethodCall = F::is_method_call;

template <class F>
decltype(auto) call_as(Body& body, F& callable) {
  if constexpr (MethodCall<F>) {
    return callable(body);
  } else {
    return callable();
  }
}

template <class F>
const void* argument_of([[maybe_unused]] F& callable, [[maybe_unused]] std::size_t index,
                        [[maybe_unused]] std::string_view& text) {
  if constexpr (MethodCall<F>) return callable.argument(index, text);
  return nullptr;
}

template <class F>
using ResultOf = decltype(detail::call_as(std::declval<Body&>(), std::declval<F&>()));

}  // namespace mainspring::detail
