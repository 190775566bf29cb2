#pragma once

#include <mainspring/invocation.hpp>
#include <mainspring/reflect.hpp>

#include <array>
#include <memory>
#include <string>
#include <tuple>

namespace mainspring::reflect {
namespace detail {

/// What a caller passes for one parameter.
struct Offer {
  /// As deduced by a forwarding reference.
  Type type;
  bool is_text;
  bool is_copyable;
};

/// The one of `methods` with that name that best takes the offers and returns `result`. Throws
/// Error that says what each one takes.
const Method& choose(std::string_view owner, std::span<const Method> methods, std::string_view name,
                     std::span<const Offer> offers, const Type& result, bool on_const);

/// Keeps one argument in the form that its parameter takes, so that the caller's is never moved
/// from by surprise.
template <class A>
class Passed {
  using Value = std::decay_t<A>;
  static constexpr bool is_array = std::is_array_v<std::remove_reference_t<A>>;
  static constexpr bool is_text =
      std::is_convertible_v<A, std::string_view> && !std::is_null_pointer_v<Value>;
  static constexpr bool is_copyable = std::is_constructible_v<Value, A>;

 public:
  static constexpr Offer offer{Type::of<std::conditional_t<is_array, Value, A>>(), is_text,
                               is_copyable};

  void* bind(A&& argument, const Type& parameter) {
    if constexpr (is_text) {
      if (!parameter.is<Value>()) {
        view_ = argument;
        if (parameter.is<std::string_view>()) return &view_;
        return &(text_ = view_);
      }
    }
    if constexpr (is_copyable && (std::is_lvalue_reference_v<A> || std::is_const_v<A>)) {
      if (is_array || parameter.reference() != Type::Reference::lvalue) {
        return std::addressof(copy_.emplace(argument));
      }
    }
    return const_cast<void*>(static_cast<const void*>(std::addressof(argument)));
  }

 private:
  std::optional<std::conditional_t<is_copyable, Value, bool>> copy_;
  std::string_view view_;
  std::string text_;
};

template <class R, class... A>
R invoke_among(std::string_view owner, std::span<const Method> methods, std::string_view name,
               const void* object, bool on_const, A&&... arguments) {
  static constexpr std::array<Offer, sizeof...(A)> offers{Passed<A>::offer...};
  const Method& method = choose(owner, methods, name, offers, Type::of<R>(), on_const);

  std::tuple<Passed<A>...> passed;
  const auto pointers = [&]<std::size_t... i>(std::index_sequence<i...>) {
    return std::array<void*, sizeof...(A)>{
        std::get<i>(passed).bind(std::forward<A>(arguments), method.parameters[i].type)...};
  }(std::index_sequence_for<A...>());
  const auto call = [&](void* result) {
    return method.call(const_cast<void*>(object), pointers.data(), result);
  };

  if constexpr (std::is_void_v<R>) {
    call(nullptr).get();
  } else if constexpr (std::is_reference_v<R>) {
    std::remove_reference_t<R>* referent = nullptr;
    call(&referent);
    return static_cast<R>(*referent);
  } else {
    alignas(R) std::byte storage[sizeof(R)];
    call(storage);
    const auto destroy = [](R* made) { std::destroy_at(made); };
    const std::unique_ptr<R, decltype(destroy)> result(std::launder(reinterpret_cast<R*>(storage)));
    return std::move(*result);
  }
}

}  // namespace detail

/// Calls the method of that name in T's table, whatever its access, choosing among overloads.
///
/// Each argument must have its parameter's type, const and reference aside; any kind of string
/// serves for `std::string` and `std::string_view`. An lvalue is copied into a parameter taken by
/// value. `R` is the method's result type. With `void` the result is dropped, after waiting for it
/// if it is a Future. Throws Error, before calling anything, if no method fits.
template <class R = void, class T, class... A>
  requires Reflected<std::remove_const_t<T>>
R invoke(T& object, std::string_view name, A&&... arguments) {
  const Class& type = Table<std::remove_const_t<T>>::info;
  return detail::invoke_among<R>(type.name, type.methods, name, std::addressof(object),
                                 std::is_const_v<T>, std::forward<A>(arguments)...);
}

/// The same for one method, where `object` points at the class whose table holds it.
template <class R = void, class... A>
R invoke(const Method& method, void* object, A&&... arguments) {
  return detail::invoke_among<R>({}, {&method, 1}, method.name, object, false,
                                 std::forward<A>(arguments)...);
}

}  // namespace mainspring::reflect
