#include "invoke/endpoint.hpp"

#include "execute/pool.hpp"

namespace mainspring {
namespace detail {
namespace {

/// A stored call in its executor. A refusal is no error, because the call is still stored.
struct StoredCall final : Body {
  static constexpr bool moves_quietly = true;

  void call() override { method->replay(object, arguments); }

  void operator()() noexcept {
    if (!endpoint->admits_queued() || !launch->admit()) return launch->end(nullptr);
    const WorkGuard::Inside inside(guard);
    Execution execution(endpoint->environment, endpoint->name());
    execution.run = launch->run;
    execution.stop = launch->stop;
    const CurrentRun::Scope scope(execution);
    execution.invoke(*this);
    const Outcome outcome = execution.end();
    if (outcome.error) endpoint->report(outcome.error);
    launch->end(&outcome);
  }
  void refuse(Refusal /*reason*/) const noexcept { launch->end(nullptr); }

  StoredCall(Endpoint& to, std::shared_ptr<Launch> of)
      : guard(to), endpoint(&to), launch(std::move(of)) {}

  WorkGuard guard;
  Endpoint* endpoint;
  std::shared_ptr<Launch> launch;
  const reflect::Method* method = nullptr;
  void* object = nullptr;
  std::string_view arguments;
};

}  // namespace

void Endpoint::send(Task& task) const {
  try {
    pool() ? pool()->execute(std::move(task)) : executor()->execute(std::move(task));
  } catch (const CallError& error) {
    task.dismiss();  // NOLINT(bugprone-use-after-move): a throw leaves it as it was
    throw CallError(name() + ": " + error.what(), error.reason());
  } catch (...) {
    task.dismiss();
    throw;
  }
}

void Endpoint::launch(std::shared_ptr<Launch> launch, const reflect::Method& method, void* object,
                      std::string_view arguments) noexcept try {
  StoredCall call(*this, launch);
  if (!call.guard.accepted()) return launch->end(nullptr);
  call.method = &method;
  call.object = object;
  call.arguments = arguments;
  Task task = std::move(call);
  send(task);
} catch (...) {
  launch->end(nullptr);
}

}  // namespace detail

void CallSite::send(Task& task) const { endpoint_->send(task); }

void CallSite::store(std::string arguments) const {
  if (!endpoint_->store) throw Error(endpoint_->name() + " is not a durable method");
  const detail::WorkGuard guard(*endpoint_);
  if (!guard.accepted()) std::rethrow_exception(guard.refusal(Refusal::shut_down));
  endpoint_->store(std::move(arguments));
}

}  // namespace mainspring
