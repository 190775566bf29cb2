#include <mainspring/future.hpp>

#include "execute/pool.hpp"
#include "execute/route.hpp"
#include "execute/serial.hpp"
#include "execute/this_thread.hpp"

#include <algorithm>
#include <array>
#include <deque>

namespace mainspring::detail {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// States share a few mutexes, which keeps them small and this header out of users' files.
struct alignas(cache_line) Stripe {
  std::mutex mutex;
  std::condition_variable completed;
};

Stripe& stripe_of(const FutureCore* state) {
  static auto& stripes = *new std::array<Stripe, 61>;
  return stripes[reinterpret_cast<std::uintptr_t>(state) / alignof(FutureCore) % stripes.size()];
}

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

}  // namespace

/// One thread's wait for a state.
class FutureCore::Waiter {
 public:
  explicit Waiter(const std::shared_ptr<FutureCore>& state) : state_(state) {}

  bool wait(std::optional<Duration> timeout) {
    if (state_->origin_) state_->origin_->tracker().require_own_process();
    // What this thread has put off may be what it is about to wait for.
    Continuations* const earlier = put_off;
    const Scoped at_once(put_off, nullptr);
    while (earlier && !earlier->empty() && !state_->ready()) resume(take_first(*earlier));

    const bool helps = this_thread.pool && !timeout;
    if (helps || this_thread.serial_turn) look_at_queued_call(helps);
    if (state_->ready() || (timeout && *timeout <= Duration::zero())) return state_->ready();

    const auto start = Steady::now();
    if (spin(start + std::min<Duration>(60us, timeout.value_or(max_duration)))) return true;
    if (timeout) return sleep(start + std::min(*timeout, max_duration));
    // The call's executor can fill up later, so a thread that could help looks again and again.
    const bool watches = helps || waits_for_serial_turn();
    for (Duration nap = watches ? 100us : max_duration; !sleep(Steady::now() + nap);) {
      if (!watches) continue;
      look_at_queued_call(helps);
      nap = std::min<Duration>(2 * nap, 20ms);
    }
    return true;
  }

 private:
  [[nodiscard]] bool waits_for_serial_turn() const {
    const std::shared_ptr<FutureCore> call = queued_call(state_);
    return call && call->origin_->serial();
  }

  void look_at_queued_call(bool helps) const {
    while (std::shared_ptr<FutureCore> call = queued_call(state_)) {
      const std::shared_ptr<Route> route = call->origin_;
      Serial* serial = route->serial();
      if (serial && serial->contains_this_thread()) {
        throw Error("waiting for " + route->name() +
                    " inside the same [[serial]] object would never end; use `then` instead");
      }
      if (serial && serial->is_held_by_stop_hook()) {
        throw Error("gave up waiting for " + route->name() +
                    ": its [[serial]] object's stop hook has the turn, and may be waiting for this "
                    "thread. The call runs after the hook");
      }
      Pool* pool = serial ? Pool::behind(serial->target()) : route->pool();
      // Another pool's call stays on that pool's threads for as long as it has one to spare.
      if (!helps || !pool) return;
      if (!pool->saturated() && (serial || pool != this_thread.pool)) return;
      if (serial) return serial->rescue(*call);
      if (FutureCore& claimed = *call; claimed.claim()) {
        pool->trim();
        claimed.run_claimed(std::move(call));
      }
    }
  }

  // A short call is over sooner than a sleeping thread could be woken.
  [[nodiscard]] bool spin(Steady::time_point end) const noexcept {
    do {
      for (int i = 0; i < 100; ++i) {
        if (state_->ready()) return true;
        relax();
      }
      std::this_thread::yield();
    } while (Steady::now() < end);
    return false;
  }

  [[nodiscard]] bool sleep(Steady::time_point end) const {
    const auto ready = [this] { return state_->ready(); };
    const WorkTracker::Parked parked(ready);
    Stripe& stripe = stripe_of(state_.get());
    std::unique_lock lock(stripe.mutex);
    state_->flags_.fetch_or(has_sleeper, std::memory_order_acq_rel);
    return stripe.completed.wait_until(lock, end, ready);
  }

  const std::shared_ptr<FutureCore>& state_;
};

FutureCore::~FutureCore() {
  if (!error_) return;
  origin_ ? origin_->report(std::move(error_))
          : default_reporter().report("a Future that nobody read", std::move(error_));
}

bool FutureCore::wait(const std::shared_ptr<FutureCore>& state, std::optional<Duration> timeout) {
  return Waiter(state).wait(timeout);
}

void FutureCore::when_ready(std::unique_ptr<Continuation> continuation) noexcept {
  continuation_ = std::move(continuation);
  if (flags_.fetch_or(has_continuation, std::memory_order_acq_rel) & is_ready) {
    resume(std::move(continuation_));
  }
}

void FutureCore::complete() noexcept {
  const std::uint32_t before = flags_.fetch_or(is_ready, std::memory_order_acq_rel);
  if (before & has_sleeper) {
    Stripe& stripe = stripe_of(this);
    {
      const std::lock_guard sleeper_is_asleep(stripe.mutex);
    }
    stripe.completed.notify_all();
  }
  if (before & has_continuation) resume(std::move(continuation_));
}

void FutureCore::fail(std::exception_ptr error) noexcept {
  error_ = std::move(error);
  complete();
}

void FutureCore::depend_on(const std::shared_ptr<FutureCore>& source) noexcept {
  const std::lock_guard lock(stripe_of(this).mutex);
  source_ = source;
}

std::shared_ptr<FutureCore> FutureCore::source() const {
  const std::lock_guard lock(stripe_of(this).mutex);
  return source_.lock();
}

std::shared_ptr<FutureCore> FutureCore::queued_call(std::shared_ptr<FutureCore> state) {
  while (state && !state->queued()) state = state->source();
  return state;
}

void FutureCore::queue_on(std::shared_ptr<Route> origin) noexcept {
  origin_ = std::move(origin);
  flags_.store(is_queued, std::memory_order_relaxed);
}

void throw_spent_future() {
  throw Error("this Future is spent: its result was taken, or it was moved from");
}

std::exception_ptr broken_promise() {
  return std::make_exception_ptr(
      CallError("the Promise was destroyed without a result", Refusal::shut_down));
}

}  // namespace mainspring::detail
