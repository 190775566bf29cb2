#include <mainspring/detail/owned.hpp>

#include "base/text.hpp"
#include "execute/waiter.hpp"
#include "invoke/endpoint.hpp"

#include <boost/optional/optional.hpp>

std::string_view mainspring::reflect::detail::copy_text(std::string_view text, void* to) noexcept {
  return {static_cast<char*>(to), text.copy(static_cast<char*>(to), text.size())};
}

namespace mainspring::detail {

/// What most calls do without.
struct CallExtras {
  Context context{};
  /// For the next attempt, if there has been one.
  int attempt = 1, failures = 0;
  TimePoint scheduled_time{};
  Duration retry_delay{};
  std::string last_failure{};
};

namespace {

/// A call with no options, context or observers needs nothing of an Execution, unless it asks for
/// its Run or does not simply return. So `make` is called only then, and perhaps again.
template <class Make>
class PlainAttempt final : public CurrentRun {
 public:
  explicit PlainAttempt(Make make) noexcept : make_(make) {}

  const Run& facts() override { return make_().facts(); }

  /// Returns what the body throws.
  [[gnu::always_inline]] std::exception_ptr invoke(Body& body) noexcept try {
    const Scope scope(*this);
    body.call();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }

 private:
  Make make_;
};

[[gnu::noinline]] void destroy(CallExtras* extras) noexcept { delete extras; }

}  // namespace

// A stop closes and then looks at the counts; a call enters and then looks whether it is closed.
// One of them sees the other. Looking first too keeps refused calls out of the counts, where a
// stream of them would hold up the drain.
WorkGuard::WorkGuard(Endpoint& endpoint) : endpoint_(&endpoint) {
  endpoint.tracker().require_own_process();
  if (!endpoint.admits_this_thread()) [[unlikely]]
    return;
  if (const ContextHook* hook = endpoint.environment.context_hook.load(std::memory_order_acquire))
      [[unlikely]] {
    if (Context context = (*hook)()) extras_ = new CallExtras{std::move(context)};
  }
  endpoint.tracker().in_flight.enter();
  endpoint.in_flight.enter(cohort_ = endpoint.cohort.load(std::memory_order_relaxed));
  counted_ = endpoint.admits_this_thread();
  if (!counted_) [[unlikely]] {
    release();
    extras_ = nullptr;
  } else if (!endpoint.is_watched) [[unlikely]] {
    endpoint.environment.watchdog.watch(endpoint);
  }
}

void WorkGuard::move_to(std::uint8_t cohort) noexcept {
  endpoint_->in_flight.enter(cohort);
  endpoint_->in_flight.leave(std::exchange(cohort_, cohort));
}

void WorkGuard::release() noexcept {
  if (extras_) [[unlikely]]
    destroy(extras_);
  WorkTracker& tracker = endpoint_->environment.tracker;
  endpoint_->in_flight.leave(cohort_);
  tracker.in_flight.leave();
}

WorkGuard::Inside::Inside(const WorkGuard& guard) noexcept : outer_(this_thread.route) {
  if (guard.counted_) this_thread.route = guard.endpoint_;
}

WorkGuard::Inside::~Inside() { this_thread.route = outer_; }

std::exception_ptr WorkGuard::refusal(Refusal reason) const noexcept {
  if (!extras_ || extras_->attempt == 1)
    return refusal_error(reason, "a call of " + endpoint_->name());
  return refusal_error(reason, "attempt " + std::to_string(extras_->attempt) + " of a call of " +
                                   endpoint_->name() + extras_->last_failure);
}

void WorkGuard::refuse(Refusal reason) const noexcept {
  const Inside inside(*this);
  endpoint_->report(refusal(reason));
}

void WorkGuard::begin(Execution& execution, Body& body) noexcept {
  endpoint_->prepare(execution);
  body.keeps_arguments = endpoint_->has_options();
  if (!extras_) [[likely]]
    return;
  if (extras_->context) execution.context = &extras_->context;
  if (cohort_ != Endpoint::retrying) return;
  execution.run.attempt = extras_->attempt;
  execution.run.scheduled_time = extras_->scheduled_time;
  move_to(endpoint_->cohort);
  if (!endpoint_->is_watched) endpoint_->environment.watchdog.watch(*endpoint_);
}

bool WorkGuard::end(Execution& execution, const Body& body, std::exception_ptr& error) noexcept {
  if (execution.is_uneventful()) [[likely]]
    return false;
  Outcome outcome = execution.end();
  int failures = extras_ ? extras_->failures : 0;
  std::optional<Duration> delay =
      plan_retry(RetryPolicy().with(endpoint_->options()), outcome, failures);
  if (delay && body.is_spent) {
    if (outcome.error) endpoint_->report(outcome.error);
    outcome.error = std::make_exception_ptr(Error(
        "it cannot be tried again, because an argument was moved into the first attempt; "
        "give the method `retries` in its attribute, or take the argument by const reference"));
    delay.reset();
  }
  execution.publish_end(outcome);
  if (!delay) return error = std::move(outcome.error), false;

  // No caller will see this error.
  if (outcome.error) endpoint_->report(outcome.error);
  if (!extras_) extras_ = new CallExtras;  // NOLINT(bugprone-unhandled-exception-at-new)
  ++extras_->attempt;
  extras_->failures = failures;
  extras_->scheduled_time = execution.run.scheduled_time;
  extras_->retry_delay = *delay;
  extras_->last_failure = outcome.error ? " (after: " + abridge(outcome.message, 200) + ")" : "";
  move_to(Endpoint::retrying);
  return true;
}

[[gnu::always_inline]] bool WorkGuard::is_plain() const noexcept {
  return !extras_ && !endpoint_->has_options() && !endpoint_->environment.is_observed;
}

/// One attempt of a call without a Future. Its Execution is on the stack.
struct WorkGuard::Posted {
  WorkGuard& guard;
  Body& body;
  boost::optional<Execution> execution{};  // GCC fills an empty std::optional with zeros.

  [[gnu::noinline]] Execution& need_execution() noexcept {
    if (execution) return *execution;
    execution.emplace(guard.endpoint_->environment, guard.endpoint_->name(),
                      Execution::Kind::posted_call);
    guard.begin(*execution, body);
    return *execution;
  }

  [[gnu::noinline]] bool finish(bool was_called, std::exception_ptr error) noexcept {
    const CurrentRun::Scope scope(need_execution());
    was_called ? execution->take_over(body, std::exchange(error, nullptr))
               : execution->invoke(body);
    if (guard.end(*execution, body, error)) return true;
    if (error) guard.endpoint_->report(std::move(error));
    return false;
  }
};

bool WorkGuard::run(Body& body) noexcept {
  if (!endpoint_->environment.tracker.admits_queued()) [[unlikely]]
    return refuse(Refusal::shut_down), false;
  const Scoped inside(this_thread.route, &static_cast<Route&>(*endpoint_));
  Posted posted{*this, body};
  if (!is_plain()) [[unlikely]]
    return posted.finish(false, nullptr);
  std::exception_ptr error =
      PlainAttempt([&]() -> Execution& { return posted.need_execution(); }).invoke(body);
  if (!error && !posted.execution) [[likely]]
    return false;
  return posted.finish(true, std::move(error));
}

void WorkGuard::retry(Task&& call) const noexcept {
  endpoint_->retry(std::move(call), extras_->retry_delay, nullptr);
}

AwaitedCall::AwaitedCall(Endpoint& endpoint, FutureCore& state, Body& body)
    : guard_(endpoint), body_(body) {
  state.queue_on(endpoint.shared_from_this());
}

AwaitedCall::~AwaitedCall() = default;

void AwaitedCall::Handle::operator()() noexcept {
  // The caller has just written all of it, and so these misses can overlap.
  prefetch_to_write(*state,
                    reinterpret_cast<char*>(&call->execution_) - reinterpret_cast<char*>(&*state));
  if (state->claim()) call->run(std::move(state));
}

void AwaitedCall::run(std::shared_ptr<FutureCore>&& state) noexcept {
  Endpoint& endpoint = *guard_.endpoint_;
  if (!endpoint.tracker().admits_queued())
    return finish(std::move(state), guard_.refusal(Refusal::shut_down));
  if (state->is_unwanted()) return finish(std::move(state), guard_.refusal(Refusal::cancelled));
  const auto need_execution = [&]() -> Execution& {
    if (execution_) return *execution_;
    const auto kind = endpoint.is_carrier ? Execution::Kind::carrier : Execution::Kind::call;
    auto execution = std::make_unique<Execution>(endpoint.environment, endpoint.name(), kind);
    guard_.begin(*execution, body_);
    const std::lock_guard lock(Stripe::of(state.get()).mutex);
    // A cancel marks the state and then looks for the attempt, so one of us sees the other.
    if (state->is_unwanted()) execution->stop_source().request_stop();
    return *(execution_ = std::move(execution));
  };
  std::shared_ptr<FutureCore> pending;
  if (const WorkGuard::Inside inside(guard_); !guard_.is_plain()) {
    const CurrentRun::Scope scope(need_execution());
    pending = execution_->invoke(body_);
  } else if (auto error = PlainAttempt(need_execution).invoke(body_);
             error || execution_ || body_.future()) [[unlikely]] {
    pending = need_execution().take_over(body_, std::move(error));
  }
  if (!execution_) [[likely]]
    return finish(std::move(state), nullptr);
  if (!pending) return end(std::move(state));
  state->depend_on(pending);
  pending->when_ready(
      make_continuation([this, held = std::move(state)]() mutable { end(std::move(held)); }));
}

void AwaitedCall::end(std::shared_ptr<FutureCore>&& state) noexcept {
  std::unique_lock lock(Stripe::of(state.get()).mutex);
  std::unique_ptr<Execution> execution = std::move(execution_);
  lock.unlock();
  std::exception_ptr error;
  bool retries = false;
  {
    const WorkGuard::Inside inside(guard_);
    const CurrentRun::Scope scope(*execution);
    retries = guard_.end(*execution, body_, error);
  }
  execution.reset();
  if (!retries) return finish(std::move(state), std::move(error));

  // A cancel may end the call from the moment that it awaits its retry.
  const auto endpoint = std::static_pointer_cast<Endpoint>(guard_.endpoint_->shared_from_this());
  const Duration delay = guard_.extras_->retry_delay;
  if (state->set(FutureCore::awaits_retry) & FutureCore::unwanted) return withdraw(state);
  FutureCore* const core = state.get();
  endpoint->retry(Handle{std::move(state), this}, delay, core);
}

void AwaitedCall::withdraw(const std::shared_ptr<FutureCore>& state) noexcept {
  if (state->claim() || state->take(FutureCore::awaits_retry)) {
    if (QueueExecutor* queue = guard_.endpoint_->queue()) queue->trim();
    return finish(state, guard_.refusal(Refusal::cancelled));
  }
  std::unique_lock lock(Stripe::of(state.get()).mutex);
  std::stop_source stop =
      execution_ ? execution_->stop_source() : std::stop_source(std::nostopstate);
  lock.unlock();
  stop.request_stop();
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
