#pragma once

#include <mainspring/detail/method_call.hpp>
#include <mainspring/reflect.hpp>

#include <memory>

// Clang warns wherever a template uses a pointer to a deprecated member.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/// What generated headers are made of. Their types are deduced from pointers to members, since the
/// types that a class writes may be private to it or mean something else outside it.
namespace mainspring::reflect::detail {

/// Generated: an alias of `MethodOf` or `FieldOf` for each member in T's table.
template <class T>
struct Members;

/// Generated: overrides T's async methods.
template <class T>
class Subclass;

template <class Original, class T>
concept Copies =
    std::is_same_v<std::remove_cvref_t<Original>, T> && std::is_constructible_v<T, Original>;

/// Between T and its subclass, and what `App::add` gives a reference to. A copy would be a plain T,
/// whose async methods run inline.
template <class T>
class Built : public T {
 public:
  using T::T;
  template <Copies<T> Original>
  explicit Built(Original&& original) : T(static_cast<Original&&>(original)) {}
  Built(const Built&) __attribute__((unavailable(
      "a copy of an App's object would make its async calls inline: take a reference, as in "
      "auto& object = app.add<T>()")));
  using T::operator=;
};

// Access is not checked in an explicit instantiation, so that of `Expose` can hand a pointer to a
// private member on to `exposed`. `ThisFile` makes the instantiation differ in each source file.
namespace {
struct ThisFile;
}

#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <class T, int index>
struct Key {
  friend constexpr auto exposed(Key);
};

template <class T, int index, auto member, class = ThisFile>
struct Expose {
  friend constexpr auto exposed(Key<T, index>) { return member; }
};

// Only this cast reaches a private base. It also leads down to the subclass.
#pragma GCC diagnostic ignored "-Wold-style-cast"
template <class Owner, class T>
Owner* as_owner(void* object) noexcept {
  return (Owner*)static_cast<T*>(object);
}
#pragma GCC diagnostic pop

template <class Owner, class Function>
struct PointerTo {
  using type = Function Owner::*;
};
template <class Function>
struct PointerTo<void, Function> {
  using type = Function*;
};
/// Picks one overload. `Owner` is void for a static method.
template <class Owner, class Function>
using Pointer = typename PointerTo<Owner, Function>::type;

template <class... T>
inline constexpr bool none_reflected = (!Reflected<T> && ...);

template <std::size_t index, class First, class... Rest>
struct Nth : Nth<index - 1, Rest...> {};
template <class First, class... Rest>
struct Nth<0, First, Rest...> {
  using type = First;
};

template <class R>
inline constexpr bool runs_to_end = !mainspring::detail::AnyCoroutine<std::remove_cvref_t<R>> ||
                                    mainspring::detail::KnownCoroutine<std::remove_cvref_t<R>>;

template <class A>
decltype(auto) pass(void* argument) noexcept {
  auto& object = *static_cast<std::remove_reference_t<A>*>(argument);
  if constexpr (!std::is_reference_v<A> && std::is_nothrow_copy_constructible_v<A>) {
    return A(std::as_const(object));
  } else {
    return static_cast<A&&>(object);
  }
}

[[noreturn]] void throw_uncallable(const char* reason);

template <class T, auto member, class Owner, class R, class... A>
struct Signature {
  using Result = R;
  template <std::size_t index>
  using Parameter = typename Nth<index, A..., void>::type;

  static Future<void> call(void* object, void* const* arguments, void* result) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return deliver(object, result, arguments[i]...);
    }(std::index_sequence_for<A...>());
  }

 private:
  template <class... Pointer>
  static Future<void> deliver([[maybe_unused]] void* object, [[maybe_unused]] void* result,
                              [[maybe_unused]] Pointer... arguments) {
    if constexpr ((std::is_move_constructible_v<A> && ...)) {
      auto work = [=]() -> R {
        if constexpr (std::is_void_v<Owner>) {
          return member(pass<A>(arguments)...);
        } else {
          return (as_owner<Owner, T>(object)->*member)(pass<A>(arguments)...);
        }
      };
      if constexpr (std::is_void_v<R>) {
        work();
        return {};
      } else {
        return result == nullptr ? discard(work) : keep(work, result);
      }
    } else {
      throw_uncallable("it takes by value a type that cannot be moved");
    }
  }

  template <class F>
  static Future<void> discard([[maybe_unused]] F& work) {
    if constexpr (std::is_reference_v<R>) {
      static_cast<void>(work());
      return {};
    } else if constexpr (runs_to_end<R>) {
      return mainspring::detail::follow(std::move(work));
    } else {
      throw_uncallable("nothing would run the coroutine that it returns; take the result");
    }
  }

  template <class F>
  static Future<void> keep(F& work, void* result) {
    if constexpr (std::is_reference_v<R>) {
      auto&& referent = work();
      ::new (result) auto(std::addressof(referent));
    } else {
      ::new (result) R(work());
    }
    return {};
  }
};

template <class T, auto member, class R, class... A>
Signature<T, member, void, R, A...> signature_of(R (*)(A...));
template <class T, auto member, class C, class R, class... A>
Signature<T, member, C, R, A...> signature_of(R (C::*)(A...));
template <class T, auto member, class C, class R, class... A>
Signature<T, member, C, R, A...> signature_of(R (C::*)(A...) const);
template <class T, auto member, class C, class R, class... A>
Signature<T, member, C, R, A...> signature_of(R (C::*)(A...) &);
template <class T, auto member, class C, class R, class... A>
Signature<T, member, C, R, A...> signature_of(R (C::*)(A...) const&);

/// A method of T, of one of its bases or of its subclass.
template <class T, auto member>
using MethodOf = decltype(signature_of<T, member>(member));

inline void* untyped(const volatile void* pointer) noexcept { return const_cast<void*>(pointer); }

template <class T, auto member, class = std::remove_const_t<decltype(member)>>
struct FieldOf;
template <class T, auto member, class V>
struct FieldOf<T, member, V*> {
  using Value = V;
  static void* address(void*) noexcept { return untyped(member); }
};
template <class T, auto member, class V, class C>
struct FieldOf<T, member, V C::*> {
  using Value = V;
  static void* address(void* object) noexcept {
    return untyped(std::addressof(as_owner<C, T>(object)->*member));
  }
};

template <class T, auto member>
CallSite& site_of(void* object) noexcept {
  return as_owner<Subclass<T>, T>(object)->*member;
}

}  // namespace mainspring::reflect::detail

#pragma GCC diagnostic pop
