#pragma once

#include <mainspring/app.hpp>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/version.hpp>

#if BOOST_ASIO_VERSION < 102900
// Boost 1.81 has a typo, so that awaiting an operation with this signature does not compile.
template <class T, class Executor>
class boost::asio::detail::awaitable_async_op_handler<void(std::exception_ptr, T), Executor>
    : public awaitable_async_op_handler<int(std::exception_ptr, T), Executor> {
  using Faulty = awaitable_async_op_handler<int(std::exception_ptr, T), Executor>;

 public:
  using Faulty::Faulty;

  static T resume(typename Faulty::result_type& result) {
    if (*result.ex_) std::rethrow_exception(std::exchange(*result.ex_, nullptr));
    return std::move(*result.value_);
  }
};
#endif

/// Living in an Asio service. With this header, a job or async method may return
/// `asio::awaitable`, and an `asio::awaitable` may `co_await` a Future.
namespace mainspring {

/// For `App app{mainspring::on(loop)}`: the App's timer runs on `loop`, and Mainspring never blocks
/// a thread that runs it. `loop` must outlive the App, and go on running until the App has stopped.
std::shared_ptr<Clock> on(boost::asio::io_context& loop);

/// For `App::add_executor`: an executor or strand of yours, whose context must outlive the App.
std::shared_ptr<Executor> asio_executor(boost::asio::any_io_executor executor);

namespace detail {

/// For one coroutine, which will complete `result`: runs it as part of the current call or job.
boost::asio::any_io_executor executor_for_coroutine(FutureCore& result);
/// If this thread is running such a coroutine, notes that it waits for `state`.
void note_awaited(const std::shared_ptr<FutureCore>& state);

/// Completes with `(std::exception_ptr)` or `(std::exception_ptr, R)`, on the handler's executor.
/// A terminal or partial cancellation cancels the Future.
template <class R>
struct AwaitFuture {
  template <class Handler>
  void operator()(Handler handler, Future<R> future) const {
    note_awaited(FutureAccess::state(future));
    if (auto slot = boost::asio::get_associated_cancellation_slot(handler); slot.is_connected()) {
      slot.assign([weak = std::weak_ptr<FutureCore>(FutureAccess::state(future))](
                      boost::asio::cancellation_type type) {
        using Type = boost::asio::cancellation_type;
        const auto state = weak.lock();
        if (state && (type & (Type::terminal | Type::partial)) != Type::none)
          FutureCore::cancel(state, Refusal::cancelled);
      });
    }
    auto work = boost::asio::make_work_guard(handler);
    FutureAccess::when_ready(
        std::move(future), [held = std::move(handler), work](Future<R> done) mutable {
          boost::asio::post(work.get_executor(),
                            [last = std::move(held), result = std::move(done)]() mutable {
                              complete(std::move(last), result);
                            });
        });
  }

  template <class Handler>
  static void complete(Handler handler, Future<R>& done) {
    boost::asio::get_associated_cancellation_slot(handler).clear();
    std::exception_ptr error;
    std::optional<Stored<R>> value;
    try {
      if constexpr (std::is_void_v<R>) {
        done.get();
      } else {
        value.emplace(done.get());
      }
    } catch (...) {
      error = std::current_exception();
    }
    if constexpr (std::is_void_v<R>) {
      std::move(handler)(error);
    } else {
      static_assert(std::is_default_constructible_v<R>,
                    "Asio passes a default value beside an error: use std::optional<R> or "
                    "std::unique_ptr<R> as the result");
      std::move(handler)(error, value ? std::move(*value) : R());
    }
  }
};

template <class R, class Token>
struct AsioWait {
  using Signature = std::conditional_t<std::is_void_v<R>, void(std::exception_ptr),
                                       void(std::exception_ptr, Stored<R>)>;

  static auto initiate(Future<R>& future, Token&& token)
    requires boost::asio::completion_token_for<Token, Signature>
  {
    return boost::asio::async_initiate<Token, Signature>(AwaitFuture<R>{}, token,
                                                         std::move(future));
  }
};

template <class R>
struct Coroutine<boost::asio::awaitable<R>> {
  using value_type = R;

  template <class F>
  static Future<R> start(F make) {
    Promise<R> promise;
    Future<R> future = promise.future();
    boost::asio::co_spawn(
        executor_for_coroutine(*FutureAccess::state(future)), std::move(make),
        [held = std::move(promise)](std::exception_ptr error, auto&&... value) mutable {
          error ? held.set_error(std::move(error))
                : held.set_value(std::forward<decltype(value)>(value)...);
        });
    return future;
  }

  static boost::asio::awaitable<R> await(Future<R> future) {
    co_return co_await future(boost::asio::use_awaitable);
  }

  static boost::asio::awaitable<R> watch(boost::asio::awaitable<R> inner, EndHandler on_end) {
    std::exception_ptr error;
    std::optional<Stored<R>> value;
    try {
      if constexpr (std::is_void_v<R>) {
        co_await std::move(inner);
      } else {
        value.emplace(co_await std::move(inner));
      }
    } catch (...) {
      error = std::current_exception();
    }
    on_end(Completion(error, value ? std::addressof(*value) : nullptr));
    if (error) std::rethrow_exception(error);
    if constexpr (!std::is_void_v<R>) co_return std::move(*value);
  }
};

}  // namespace detail
}  // namespace mainspring
