#pragma once

#include <mainspring/call_site.hpp>
#include <mainspring/detail/owned.hpp>

/// What a generated override makes of its arguments. `body` is the subclass's member that calls the
/// user's method, and `A` are its parameters' types.
namespace mainspring::reflect::detail {

template <std::size_t index, class Holder>
struct Held {
  Holder holder;
};

template <auto body, Copying copying, class Object, class Indexes, class... A>
class OwningCallOf;

template <auto body, Copying copying, class Object, std::size_t... i, class... A>
class OwningCallOf<body, copying, Object, std::index_sequence<i...>, A...>
    : Held<i, Argument<A, A...>>... {
 public:
  static constexpr bool is_method_call = true;
  static constexpr bool moves_quietly = (Argument<A, A...>::moves_quietly && ...);

  explicit OwningCallOf(Object* object, A&&... arguments)
      : Held<i, Argument<A, A...>>{Argument<A, A...>(static_cast<A&&>(arguments))}...,
        object_(object) {}

  auto operator()([[maybe_unused]] Body& run) {
    return (object_->*body)(Held<i, Argument<A, A...>>::holder.template pass<copying>(run)...);
  }

  const void* argument([[maybe_unused]] std::size_t index,
                       [[maybe_unused]] std::string_view& text) {
    const void* found = nullptr;
    ((i == index ? void(found = Held<i, Argument<A, A...>>::holder.address(text)) : void()), ...);
    return found;
  }

 private:
  Object* object_;
};

/// An async call, which owns its arguments.
template <auto body, Copying copying, class Object, class... A>
using OwningCall = OwningCallOf<body, copying, Object, std::index_sequence_for<A...>, A...>;

/// A call whose arguments stay with its caller, who waits for it.
template <auto body, Copying copying, class Object, class R, class... A>
class BorrowingCall final : public mainspring::detail::BodyWithResult<R> {
 public:
  explicit BorrowingCall(Object* object, std::remove_reference_t<A>&... arguments) noexcept
      : object_(object), arguments_{erase(arguments)..., nullptr} {}

  R through(const CallSite& site) && {
    site.intercept(*this);
    return this->take_result();
  }

  void call() override { call_with(std::index_sequence_for<A...>()); }
  const void* argument(std::size_t index, std::string_view& /*text*/) override {
    return arguments_[index];
  }

 private:
  template <class T>
  static void* erase(T& argument) noexcept {
    return const_cast<void*>(reinterpret_cast<const volatile void*>(std::addressof(argument)));
  }

  template <std::size_t... i>
  void call_with(std::index_sequence<i...> /*indexes*/) {
    this->keep([this]() -> R {
      return (object_->*body)(pass_on<A, copying>(
          *reinterpret_cast<std::remove_reference_t<A>*>(arguments_[i]), *this)...);
    });
  }

  Object* object_;
  void* arguments_[sizeof...(A) + 1];
};

}  // namespace mainspring::reflect::detail
