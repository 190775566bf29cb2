// Living in a user's Asio loop, and running coroutines.
#include <mainspring/asio.hpp>

#include "execute/adapter.hpp"
#include "execute/serial.hpp"
#include "execute/this_thread.hpp"
#include "invoke/coroutine_run.hpp"

#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>

namespace mainspring {

namespace asio = boost::asio;

namespace detail {
namespace {

// The io_context behind an executor, if it is a plain one or a strand.
std::optional<asio::io_context::executor_type> loop_behind(const asio::any_io_executor& executor) {
  using Plain = asio::io_context::executor_type;
  const auto as = [&]<class Target>(std::type_identity<Target>) {
    return executor.target_type() == typeid(Target) ? executor.target<Target>() : nullptr;
  };
  if (const auto* plain = as(std::type_identity<Plain>())) return *plain;
  if (const auto* strand = as(std::type_identity<asio::strand<Plain>>())) {
    return strand->get_inner_executor();
  }
  const auto* strand = as(std::type_identity<asio::strand<asio::any_io_executor>>());
  return strand ? loop_behind(strand->get_inner_executor()) : std::nullopt;
}

class AsioAdapter final : public Adapter {
 public:
  explicit AsioAdapter(const asio::any_io_executor& executor)
      : Adapter([executor](std::function<void()> run) { asio::post(executor, std::move(run)); }),
        context_(asio::query(executor, asio::execution::context)) {
    if (const auto loop = loop_behind(executor)) {
      adopted_ = adopt_loop([plain = *loop] { return plain.running_in_this_thread(); });
    }
  }

  [[nodiscard]] asio::execution_context& context() const noexcept { return context_; }

 private:
  asio::execution_context& context_;
  std::shared_ptr<void> adopted_;
};

/// Presents a CoroutineRun to Asio.
class StepExecutor {
 public:
  explicit StepExecutor(std::shared_ptr<CoroutineRun> run) noexcept : run_(std::move(run)) {}

  // Timers and sockets need an event loop. One thread serves all coroutines on Mainspring's pools.
  [[nodiscard]] asio::execution_context& query(asio::execution::context_t) const {
    const Route& route = run_->route();
    Executor& base = route.serial() ? route.serial()->target() : *route.executor();
    if (const auto* adapter = dynamic_cast<const AsioAdapter*>(&base)) return adapter->context();
    struct SharedLoop {
      asio::thread_pool loop{1};
    };
    return per_process<SharedLoop>().loop;
  }
  static constexpr auto query(asio::execution::blocking_t) noexcept {
    return asio::execution::blocking.never;
  }
  [[nodiscard]] StepExecutor require(asio::execution::blocking_t::never_t) const noexcept {
    return *this;
  }

  template <class F>
  void execute(F step) const {
    run_->execute(std::move(step));
  }

  friend bool operator==(const StepExecutor&, const StepExecutor&) = default;

 private:
  std::shared_ptr<CoroutineRun> run_;
};

}  // namespace

asio::any_io_executor executor_for_coroutine(FutureCore& result) {
  const auto run = std::make_shared<CoroutineRun>();
  result.depend_on(run);
  return StepExecutor(run);
}

void note_awaited(const std::shared_ptr<FutureCore>& state) {
  if (state && this_thread.coroutine) this_thread.coroutine->waits_for(state);
}

}  // namespace detail

std::shared_ptr<Executor> asio_executor(asio::any_io_executor executor) {
  if (!executor) throw Error("asio_executor needs an executor, not an empty one");
  return std::make_shared<detail::AsioAdapter>(executor);
}

}  // namespace mainspring
