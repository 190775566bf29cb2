#pragma once

#include <mainspring/detail/coroutine.hpp>

namespace mainspring::detail {

/// A user's code with its arguments and its result: the end of a run's chain of interceptors.
class Body {
 public:
  virtual void call() = 0;
  /// If the result is a Future that was not complete from the start, its state.
  [[nodiscard]] virtual std::shared_ptr<FutureCore> future() { return nullptr; }

 protected:
  ~Body() = default;
};

/// A Body that keeps its result, an `R`.
template <class R>
class BodyWithResult : public Body {
 public:
  [[nodiscard]] std::shared_ptr<FutureCore> future() final {
    if constexpr (IsFuture<R>) {
      if (result) return FutureAccess::state(*result);
    }
    return nullptr;
  }

  std::optional<Stored<R>> result;

 protected:
  ~BodyWithResult() = default;

  template <class F>
  void keep(F&& produce) {
    if constexpr (std::is_void_v<R>) {
      produce();
    } else {
      result.emplace(produce());
    }
  }
};

}  // namespace mainspring::detail
