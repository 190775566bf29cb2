#include <mainspring/future.hpp>

#include "execute/pool.hpp"
#include "execute/route.hpp"
#include "execute/this_thread.hpp"
#include "execute/waiter.hpp"

#include <deque>

namespace mainspring::detail {
namespace {

using Continuations = std::deque<std::unique_ptr<Continuation>>;
constinit thread_local Continuations* put_off = nullptr;

std::unique_ptr<Continuation> take_first(Continuations& queue) noexcept {
  std::unique_ptr<Continuation> first = std::move(queue.front());
  queue.pop_front();
  return first;
}

// One continuation completes the next, so a long chain is unrolled before it fills the stack.
void resume(std::unique_ptr<Continuation> continuation) noexcept {
  constexpr int deepest = 64;
  thread_local int depth = 0;
  if (put_off) return put_off->push_back(std::move(continuation));

  const Scoped deeper(depth, depth + 1);
  if (depth < deepest) return continuation->resume();
  Continuations queue;
  const Scoped collecting(put_off, &queue);
  for (queue.push_back(std::move(continuation)); !queue.empty();) take_first(queue)->resume();
}

/// For deadlines of Futures that belong to no App.
struct MachineTimer {
  MachineTimer() { Pool::behind(*timer->helpers)->detaches_threads = true; }
  const std::shared_ptr<Clock> clock = system_clock();
  const std::shared_ptr<Timer> timer = std::make_shared<Timer>(*clock);
};

}  // namespace

class FutureCore::Deadline final : public Timer::Entry {
 public:
  Deadline(const std::shared_ptr<FutureCore>& state, const Route* route, std::shared_ptr<Timer> in)
      : timer(std::move(in)), state_(state), route_(route ? route->shared_from_this() : nullptr) {
    is_awaited = true;
  }
  Deadline(const Deadline&) = delete;
  ~Deadline() {
    if (timer) timer->cancel(*this);
  }

  const std::shared_ptr<Timer> timer;
  /// From an earlier `within`.
  std::unique_ptr<Deadline> earlier;

 private:
  Task expire() noexcept override {
    Task work = [weak = state_] {
      if (const auto state = weak.lock()) cancel(state, Refusal::timed_out);
    };
    if (route_) work = route_->count_in(std::move(work));
    return [in = timer, held = std::move(work)]() mutable { in->run_apart(held); };
  }

  const std::weak_ptr<FutureCore> state_;
  const std::shared_ptr<const Route> route_;
};

FutureCore::FutureCore() noexcept = default;

FutureCore::~FutureCore() {
  const auto report = [this](std::exception_ptr unread) {
    origin_ ? origin_->report(std::move(unread))
            : default_reporter().report("a Future that nobody read", std::move(unread));
  };
  if (has(was_timed_out) && !has(was_read)) report(error());
  if (!error_) return;
  const auto* refusal = error_as<CallError>(error_);
  // Whoever cancelled it knows.
  if (!refusal || refusal->reason() != Refusal::cancelled) report(std::move(error_));
}

bool FutureCore::wait(const std::shared_ptr<FutureCore>& state, std::optional<Duration> timeout) {
  // What this thread has put off may be what it is about to wait for.
  Continuations* const earlier = put_off;
  const Scoped at_once(put_off, nullptr);
  while (earlier && !earlier->empty() && !state->ready()) resume(take_first(*earlier));
  return Waiter(state, timeout).wait();
}

void FutureCore::when_ready(std::unique_ptr<Continuation> continuation) noexcept {
  if (ready()) return resume(std::move(continuation));
  continuation_ = std::move(continuation);
  if (set(has_continuation) & is_ready) resume(std::move(continuation_));
}

void FutureCore::complete() noexcept {
  if (const std::uint32_t before = set(is_ready); !(before & is_ready)) announce(before);
}

void FutureCore::fail(std::exception_ptr error) noexcept {
  error_ = std::move(error);
  complete();
}

void FutureCore::announce(std::uint32_t flags_before) noexcept {
  if (flags_before & has_deadline) {
    std::unique_lock lock(Stripe::of(this).mutex);
    const auto needless = std::move(deadline_);
    lock.unlock();
  }
  if (flags_before & has_sleeper) Stripe::of(this).wake_sleepers();
  if (flags_before & has_continuation) resume(std::move(continuation_));
}

std::exception_ptr FutureCore::error() const noexcept {
  if (!has(was_cancelled)) return error_;
  return refusal_error(has(was_timed_out) ? Refusal::timed_out : Refusal::cancelled,
                       origin_ ? "a call of " + origin_->name() : "a Future");
}

std::exception_ptr FutureCore::take_error() noexcept {
  if (!has(was_cancelled)) return error_ ? std::exchange(error_, nullptr) : nullptr;
  set(was_read);
  return error();
}

void FutureCore::cancel(const std::shared_ptr<FutureCore>& state, Refusal reason) noexcept {
  const std::uint32_t flags =
      is_ready | was_cancelled | (reason == Refusal::timed_out ? was_timed_out : 0U);
  std::uint32_t before = state->flags_;
  do {
    if (before & is_ready) return;
  } while (!state->flags_.compare_exchange_weak(before, before | flags | unwanted));
  Futures sources;
  state->withdraw(state, sources);
  for (auto& source : sources) withdraw_all(std::move(source));
  state->announce(before);
}

// These are not completed early: a call that runs may still use what its waiters own.
void FutureCore::withdraw_all(std::shared_ptr<FutureCore> state) noexcept {
  for (Futures left{std::move(state)}; !left.empty();) {
    const std::shared_ptr<FutureCore> next = std::move(left.back());
    left.pop_back();
    if (next && !(next->set(unwanted) & (is_ready | unwanted))) next->withdraw(next, left);
  }
}

void FutureCore::withdraw(const std::shared_ptr<FutureCore>& /*self*/, Futures& sources) noexcept {
  sources.push_back(source());
}

void FutureCore::cancel_after(const std::shared_ptr<FutureCore>& state, Duration timeout) {
  if (state->ready()) return;
  const Route* route = state->origin_ ? state->origin_.get() : this_thread.route;
  auto deadline =
      std::make_unique<Deadline>(state, route, route ? route->tracker().timer : nullptr);
  if (!route || !deadline->timer->set(*deadline, timeout)) {
    deadline = std::make_unique<Deadline>(state, route, per_process<MachineTimer>().timer);
    deadline->timer->set(*deadline, timeout);
  }
  const std::lock_guard lock(Stripe::of(state.get()).mutex);
  if (state->set(has_deadline) & is_ready) return;
  deadline->earlier = std::move(state->deadline_);
  state->deadline_ = std::move(deadline);
}

void FutureCore::depend_on(const std::shared_ptr<FutureCore>& source) noexcept {
  std::unique_lock lock(Stripe::of(this).mutex);
  source_ = source;
  lock.unlock();
  if (is_unwanted()) withdraw_all(source);
}

std::shared_ptr<FutureCore> FutureCore::source() const {
  const std::lock_guard lock(Stripe::of(this).mutex);
  return source_.lock();
}

bool FutureCore::leads_to_queued_call(std::shared_ptr<FutureCore> state) {
  while (state && !state->ready() && !state->queued()) state = state->source();
  return state && !state->ready();
}

bool FutureCore::requeue() noexcept {
  if (!take(awaits_retry)) return false;
  set(is_queued);
  return true;
}

void FutureCore::queue_on(std::shared_ptr<Route> origin) noexcept {
  origin_ = std::move(origin);
  flags_.store(is_queued, std::memory_order_relaxed);
}

void throw_spent_future() {
  throw Error("this Future is spent: its result was taken, or it was moved from",
              ErrorCode::wrong_state);
}

void throw_cancelled() { std::rethrow_exception(refusal_error(Refusal::cancelled, "a Future")); }

std::exception_ptr broken_promise() {
  return std::make_exception_ptr(
      CallError("the Promise was destroyed without a result", Refusal::shut_down));
}

}  // namespace mainspring::detail
