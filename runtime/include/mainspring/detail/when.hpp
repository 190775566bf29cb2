#pragma once

#include <mainspring/future.hpp>

#include <tuple>
#include <variant>

namespace mainspring {
namespace detail {

/// When a combination is decided, and by which input.
enum class Join {
  all,      ///< By the first to fail, which cancels the rest; or when all have succeeded.
  any,      ///< By the first to succeed; or, when all have failed, by the first of those.
  settled,  ///< When all are complete.
};

/// Gives the index of the input that has decided it, if one has. A null input has succeeded.
Future<std::optional<std::size_t>> join(Join kind, Futures inputs);

template <class R>
const std::shared_ptr<FutureState<R>>& state_to_join(const Future<R>& future) {
  if (!future.valid()) throw_spent_future();
  return FutureAccess::state(future);
}

template <class R>
Future<std::optional<std::size_t>> join(Join kind, const std::vector<Future<R>>& futures) {
  Futures inputs;
  inputs.reserve(futures.size());
  for (const Future<R>& future : futures) inputs.push_back(state_to_join(future));
  return join(kind, std::move(inputs));
}

template <class R>
using TupleElement = std::conditional_t<std::is_void_v<R>, std::monostate, R>;

template <class R>
TupleElement<R> take_element(Future<R>& done) {
  if constexpr (std::is_void_v<R>) {
    done.get();
    return {};
  } else {
    return done.get();
  }
}

}  // namespace detail

// These spend the Futures that they are given. Cancelling the result withdraws the calls behind
// them. An error that the result does not carry is reported, as for any Future that nobody reads.

/// The values in order, as a vector; or nothing for `void`. The first error is the result, at once,
/// and cancels the rest.
template <class R>
auto when_all(std::vector<Future<R>> futures) {
  auto joined = detail::join(detail::Join::all, futures);
  return joined.then([held = std::move(futures)](std::optional<std::size_t> failed) mutable {
    if (failed) held[*failed].get();
    if constexpr (!std::is_void_v<R>) {
      std::vector<R> values;
      values.reserve(held.size());
      for (Future<R>& future : held) values.push_back(future.get());
      return values;
    }
  });
}

/// The same as a tuple, in which `std::monostate` stands for `void`.
template <class... R>
Future<std::tuple<detail::TupleElement<R>...>> when_all(Future<R>... futures) {
  auto joined = detail::join(detail::Join::all, {detail::state_to_join(futures)...});
  return joined.then([... held = std::move(futures)](std::optional<std::size_t> failed) mutable {
    [[maybe_unused]] std::size_t index = 0;
    ((failed == index++ ? void(held.get()) : void()), ...);
    return std::tuple<detail::TupleElement<R>...>{detail::take_element(held)...};
  });
}

/// The value of the first to succeed, or the first error if none does. The others go on. Throws
/// Error if there are none.
template <class R>
Future<R> when_any(std::vector<Future<R>> futures) {
  auto joined = detail::join(detail::Join::any, futures);
  return joined.then([held = std::move(futures)](std::optional<std::size_t> first) mutable {
    return held[*first].get();
  });
}

template <class R, std::same_as<Future<R>>... More>
Future<R> when_any(Future<R> first, More... more) {
  std::vector<Future<R>> futures;
  futures.push_back(std::move(first));
  (futures.push_back(std::move(more)), ...);
  return when_any(std::move(futures));
}

/// The same Futures, once each is complete.
template <class R>
Future<std::vector<Future<R>>> when_settled(std::vector<Future<R>> futures) {
  auto joined = detail::join(detail::Join::settled, futures);
  return joined.then([held = std::move(futures)](std::optional<std::size_t> /*nobody*/) mutable {
    return std::move(held);
  });
}

}  // namespace mainspring
