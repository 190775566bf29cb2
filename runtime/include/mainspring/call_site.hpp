#pragma once

#include <mainspring/detail/call.hpp>
#include <mainspring/task.hpp>

#include <string>

namespace mainspring {

/// A named way into an App's executor: what each `[[async]]` method calls through.
///
/// Calls may be made from any thread. Each is accounted to the site's object, which outlives it.
/// A call throws CallError only when its executor's policy rejects it to the caller. Otherwise a
/// call that cannot run completes its Future with CallError or, if it has none, is reported.
/// The site may outlive its App, and then refuses every call. A default one must not be called.
class CallSite {
 public:
  CallSite() noexcept = default;
  explicit CallSite(std::shared_ptr<detail::Endpoint> endpoint) noexcept
      : endpoint_(std::move(endpoint)) {}

  explicit operator bool() const noexcept { return endpoint_ != nullptr; }

  /// Fire and forget. A small callable that returns void costs no allocation.
  template <class F>
  void post(F&& body) const {
    if constexpr (std::is_void_v<detail::ResultOf<std::decay_t<F>>>) {
      detail::WorkGuard guard(*endpoint_);
      const bool accepted = guard.accepted();
      Task task = detail::PostedCall<std::decay_t<F>>{std::move(guard), std::forward<F>(body)};
      accepted ? send(task) : refuse(task);
    } else {
      submit(std::forward<F>(body));
    }
  }

  /// The Future of what `body` returns. A Future or `asio::awaitable` that it returns is followed.
  template <class F>
  auto submit(F&& body) const {
    using State = detail::CallState<std::decay_t<F>>;
    auto state = std::make_shared<State>(*endpoint_, std::forward<F>(body));
    Task task = detail::AwaitedCall::Handle{state, state.get()};
    state->accepted() ? send(task) : refuse(task);
    return detail::FutureAccess::adopt<detail::CallResult<std::decay_t<F>>>(std::move(state));
  }

  /// Makes the call, and gives its result in the form that `body` itself returns: nothing, a
  /// Future, or a coroutine that awaits it.
  template <class F, class Result = detail::ResultOf<std::decay_t<F>>>
  Result call(F&& body) const {
    if constexpr (std::is_void_v<Result>) {
      post(std::forward<F>(body));
    } else if constexpr (detail::KnownCoroutine<Result>) {
      return detail::Coroutine<Result>::await(submit(std::forward<F>(body)));
    } else {
      return submit(std::forward<F>(body));
    }
  }

  /// For a method that an attribute wraps: calls `body` through its interceptors, on this thread.
  void intercept(detail::Body& body) const;

  /// For a durable method: stores the encoded arguments before it returns. Throws Error if it
  /// cannot.
  void store(std::string arguments) const;

 private:
  friend class detail::Endpoint;

  void send(Task& task) const;
  static void refuse(Task& task) noexcept { task.refuse(Refusal::shut_down); }

  std::shared_ptr<detail::Endpoint> endpoint_;
};

}  // namespace mainspring
