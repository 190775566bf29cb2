#include <mainspring/detail/call.hpp>

#include "execute/queue_executor.hpp"
#include "invoke/endpoint.hpp"

namespace mainspring::detail {

/// What most calls do without.
struct CallExtras {
  Context context;
};

// A stop closes and then looks at the counts; a call enters and then looks whether it is closed.
// One of them sees the other. Looking first too keeps refused calls out of the counts, where a
// stream of them would hold up the drain.
WorkGuard::WorkGuard(Endpoint& endpoint) : endpoint_(&endpoint) {
  if (!endpoint.admits_this_thread()) [[unlikely]] {
    endpoint.tracker().require_own_process();
    return;
  }
  if (const ContextHook* hook = endpoint.environment.context_hook.load(std::memory_order_acquire))
      [[unlikely]] {
    if (Context context = (*hook)()) extras_ = new CallExtras{std::move(context)};
  }
  endpoint.tracker().in_flight.enter();
  endpoint.in_flight.enter();
  counted_ = endpoint.admits_this_thread();
  if (!counted_) [[unlikely]]
    release();
}

void WorkGuard::release() noexcept {
  delete extras_;
  WorkTracker& tracker = endpoint_->tracker();
  endpoint_->in_flight.leave();
  tracker.in_flight.leave();
}

WorkGuard::Inside::Inside(const WorkGuard& guard) noexcept : outer_(this_thread.route) {
  if (guard.counted_) this_thread.route = guard.endpoint_;
}

WorkGuard::Inside::~Inside() { this_thread.route = outer_; }

std::exception_ptr WorkGuard::refusal(Refusal reason) const noexcept {
  return refusal_error(reason, "a call of " + endpoint_->name());
}

void WorkGuard::refuse(Refusal reason) const noexcept {
  const Inside inside(*this);
  endpoint_->report(refusal(reason));
}

void WorkGuard::prepare(Execution& execution) const noexcept {
  if (extras_) execution.context = &extras_->context;
}

[[gnu::flatten]] void WorkGuard::run(Body& body) const noexcept {
  if (!endpoint_->admits_queued()) [[unlikely]]
    return refuse(Refusal::shut_down);
  const Inside inside(*this);
  Execution execution(endpoint_->environment, endpoint_->name());
  prepare(execution);
  const CurrentRun::Scope scope(execution);
  execution.invoke(body);
  if (const Outcome outcome = execution.end(); outcome.error) endpoint_->report(outcome.error);
}

AwaitedCall::AwaitedCall(Endpoint& endpoint, FutureCore& state, Body& body)
    : guard_(endpoint), body_(body) {
  state.queue_on(endpoint.shared_from_this());
}

AwaitedCall::~AwaitedCall() = default;

void AwaitedCall::run(std::shared_ptr<FutureCore>&& state) noexcept {
  Endpoint& endpoint = *guard_.endpoint_;
  if (!endpoint.admits_queued())
    return finish(std::move(state), guard_.refusal(Refusal::shut_down));
  execution_ = std::make_unique<Execution>(endpoint.environment, endpoint.name());
  guard_.prepare(*execution_);
  std::shared_ptr<FutureCore> pending;
  {
    const WorkGuard::Inside inside(guard_);
    const CurrentRun::Scope scope(*execution_);
    pending = execution_->invoke(body_);
  }
  if (!pending) return end(std::move(state));
  state->depend_on(pending);
  pending->when_ready(
      make_continuation([this, held = std::move(state)]() mutable { end(std::move(held)); }));
}

void AwaitedCall::end(std::shared_ptr<FutureCore>&& state) noexcept {
  std::exception_ptr error = execution_->end().error;
  execution_.reset();
  finish(std::move(state), std::move(error));
}

// In order: the arguments go, then the state (which may report an unread error), and only then does
// the call stop counting as pending.
void AwaitedCall::finish(std::shared_ptr<FutureCore> state, std::exception_ptr error) noexcept {
  const WorkGuard guard = std::move(guard_);
  const WorkGuard::Inside inside(guard);
  error ? state->fail(std::move(error)) : deliver();
  destroy_callable();
  state.reset();
}

}  // namespace mainspring::detail
