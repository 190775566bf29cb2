#pragma once

#include <mainspring/future.hpp>
#include <mainspring/invocation.hpp>

namespace mainspring::detail {

/// How to run a lazy coroutine type to its end. <mainspring/asio.hpp> specialises it with:
///
///     using value_type = ...;
///     // Starts `make()` on the current call's or job's executor, and keeps `make` until it ends.
///     template <class F> static Future<value_type> start(F make);
///     // The coroutine that awaits `future`.
///     static Lazy await(Future<value_type> future);
///     // The coroutine that awaits `inner`, and then calls `on_end`.
///     static Lazy watch(Lazy inner, EndHandler on_end);
template <class Lazy>
struct Coroutine;

template <class T>
concept KnownCoroutine = requires { typename Coroutine<T>::value_type; };

/// Calls `work`. A lazy coroutine is started, and stood for by a Future.
template <class F>
auto start(F work) {
  using Result = std::remove_cvref_t<decltype(work())>;
  if constexpr (KnownCoroutine<Result>) {
    return Coroutine<Result>::start(std::move(work));
  } else {
    static_assert(!AnyCoroutine<Result>,
                  "nothing would run this coroutine to its end: return asio::awaitable and include "
                  "<mainspring/asio.hpp>, or return mainspring::Future");
    return work();
  }
}

/// Calls `work` for its effect alone. The Future is complete unless `work` goes on after it
/// returns.
template <class F>
Future<void> follow(F&& work) {
  using Result = std::remove_cvref_t<decltype(work())>;
  if constexpr (KnownCoroutine<Result>) {
    return follow([&] { return Coroutine<Result>::start(std::forward<F>(work)); });
  } else if constexpr (std::same_as<Result, Future<void>>) {
    return work();
  } else if constexpr (IsFuture<Result>) {
    return Result(work()).then([](auto&&) {});
  } else if constexpr (AnyCoroutine<Result>) {
    return start(std::forward<F>(work));
  } else {
    static_cast<void>(work());
    return {};
  }
}

}  // namespace mainspring::detail
