#pragma once

#include <mainspring/error.hpp>

#include <exception>
#include <functional>
#include <memory>
#include <string_view>
#include <typeinfo>

namespace mainspring {

namespace reflect {
struct Annotation;
struct Method;
}  // namespace reflect

namespace detail {
class Body;
class Chain;

/// Stands for a type, const and reference aside, even an incomplete one.
template <class T>
const std::type_info& type_id() noexcept {
  return typeid(std::remove_cvref_t<T>*);
}

[[noreturn]] void throw_no_result(const std::type_info& wanted);
}  // namespace detail

/// How a body has ended. Valid during the handler's call.
class Completion {
 public:
  template <class T>
  Completion(std::exception_ptr error, const T* value) noexcept
      : error_(std::move(error)), value_(value), type_(&detail::type_id<T>()) {}
  Completion(std::exception_ptr error, const void* value, const std::type_info& type) noexcept
      : error_(std::move(error)), value_(value), type_(&type) {}

  /// Null if it has succeeded.
  [[nodiscard]] const std::exception_ptr& error() const noexcept { return error_; }

  /// Its value: for a `Future<T>` or an `asio::awaitable<T>`, the `T`. Throws its error if it has
  /// one, and Error if it is no `T`.
  template <class T>
  [[nodiscard]] const T& result() const {
    if (error_) std::rethrow_exception(error_);
    if (value_ == nullptr || *type_ != detail::type_id<T>())
      detail::throw_no_result(detail::type_id<T>());
    return *static_cast<const T*>(value_);
  }

 private:
  std::exception_ptr error_;
  const void* value_;
  const std::type_info* type_;
};

using EndHandler = std::function<void(const Completion&)>;

/// One call or run on its way through the interceptors to its body. It is valid during the
/// interceptor's call, and for that thread. A member that is given the wrong type throws Error.
class Invocation {
 public:
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// "acme/Prices::total", or the name of a job. It lives as long as the object or job.
  [[nodiscard]] std::string_view name() const noexcept { return name_; }
  /// Null for a run of no method, such as one from `App::submit` or `App::schedule`.
  [[nodiscard]] const reflect::Method* method() const noexcept { return method_; }
  /// The method's attribute for which this interceptor was registered, or null.
  [[nodiscard]] const reflect::Annotation* annotation() const noexcept { return annotation_; }

  /// `T` is the parameter's type, const and reference aside.
  template <class T>
  [[nodiscard]] std::conditional_t<std::is_same_v<T, std::string_view>, T, const T&> argument(
      std::size_t index) const {
    std::string_view text;
    return *static_cast<const T*>(find_argument(index, detail::type_id<T>(), text));
  }

  /// Calls the next interceptor, or the body, and throws what that throws. A Future or coroutine
  /// may still be going on when this returns. It can be called once, never or again.
  void proceed();
  /// The same, and calls `on_end` when that has really ended: at once, or on the thread that ends
  /// its Future or `asio::awaitable`. What `on_end` throws becomes the call's error.
  void proceed(EndHandler on_end);

  /// After `proceed` or `set_result`. For a `Future<T>`, waits for the `T` and throws its error.
  template <class T>
  [[nodiscard]] const T& result() const {
    return *static_cast<const T*>(find_result(detail::type_id<T>()));
  }

  /// `value` has the method's result type or, for a `Future<T>` or `asio::awaitable<T>`, is a `T`.
  /// For a reference it is the object, which must outlive the caller's use.
  template <class T>
  void set_result(T&& value) {
    using Value = std::remove_cvref_t<T>;
    if constexpr (std::is_lvalue_reference_v<T>) {
      if (offer_reference(detail::type_id<T>(), std::addressof(value),
                          std::is_const_v<std::remove_reference_t<T>>))
        return;
    }
    if constexpr (std::is_constructible_v<Value, T>) {
      Value own(std::forward<T>(value));
      offer_value(detail::type_id<T>(), std::addressof(own));
    } else {
      offer_value(detail::type_id<T>(), nullptr);
    }
  }

 private:
  friend class detail::Chain;

  Invocation(detail::Body& body, std::string_view name, const reflect::Method* method,
             bool is_run) noexcept
      : body_(body), name_(name), method_(method), is_run_(is_run) {}

  const void* find_argument(std::size_t index, const std::type_info& type,
                            std::string_view& text) const;
  [[nodiscard]] const void* find_result(const std::type_info& type) const;
  bool offer_reference(const std::type_info& type, const void* object, bool is_const) noexcept;
  void offer_value(const std::type_info& type, void* value);

  detail::Body& body_;
  const std::string_view name_;
  const reflect::Method* const method_;
  const bool is_run_;
  const reflect::Annotation* annotation_ = nullptr;
  /// The rest of the chain.
  const void* next_ = nullptr;
};

/// Called from any thread, several at once. What it throws is the call's error.
using Interceptor = std::function<void(Invocation&)>;

}  // namespace mainspring
