#include "execute/waiter.hpp"

#include "base/steady_wait.hpp"
#include "execute/pool.hpp"
#include "execute/route.hpp"
#include "execute/serial.hpp"
#include "execute/this_thread.hpp"

#include <algorithm>
#include <array>

namespace mainspring::detail {

Stripe& Stripe::of(const FutureCore* state) {
  auto& stripes = per_process<std::array<Stripe, 61>>();
  return stripes[reinterpret_cast<std::uintptr_t>(state) / alignof(FutureCore) % stripes.size()];
}

void Stripe::wake_sleepers() noexcept {
  {
    const std::lock_guard sleeper_is_asleep(mutex);
  }
  completed.notify_all();
}

bool Waiter::wait() {
  using namespace std::chrono_literals;
  if (state_->origin_) state_->origin_->tracker().require_own_process();
  if (this_thread.pool || this_thread.serial_turn) look_at_queued_call();
  if (state_->ready() || (timeout_ && *timeout_ <= 0ns)) return state_->ready();

  const Time start = Time::clock::now();
  if (spin(start + std::min<Duration>(60us, timeout_.value_or(max_duration)))) return true;
  // Whoever moves a manual clock cannot wait for it.
  WorkTracker* app = this_thread.route && this_thread.pool && !this_thread.is_timer
                         ? &this_thread.route->tracker()
                         : nullptr;
  is_awaited = true;
  const bool follows_app =
      timeout_ && app && app->clock.is_manual() && app->timer->set(*this, *timeout_);
  const auto forget = [app](Waiter* self) { app->timer->cancel(*self); };
  const std::unique_ptr<Waiter, decltype(forget)> in_timer(follows_app ? this : nullptr, forget);

  const Time end =
      start + std::min(follows_app ? max_duration : timeout_.value_or(max_duration), max_duration);
  // The call's executor can fill up later, so a thread that could help looks again and again.
  for (Duration nap = 100us; !has_expired_ && Time::clock::now() < end;) {
    if (loan_ && loan_->expired()) loan_.reset(), nap = 100us;
    if (sleep(look_at_queued_call() ? std::min(end, Time::clock::now() + nap) : end)) break;
    nap = std::min<Duration>(2 * nap, 20ms);
  }
  return state_->ready();
}

std::shared_ptr<FutureCore> Waiter::queued_call() {
  for (bool may_retry = true;;) {
    while (!path_.empty() && path_.back().state->ready()) path_.pop_back();
    if (!path_.empty() && path_.back().state->queued()) return path_.back().state;
    std::shared_ptr<FutureCore> next = path_.empty() ? state_ : path_.back().state->source();
    if (next && !next->ready()) {
      const bool can_end_early =
          next->has(FutureCore::has_deadline | FutureCore::needs_one_source) ||
          (!path_.empty() && path_.back().can_end_early);
      path_.push_back({std::move(next), can_end_early});
      continue;
    }
    // A dead end. Only from a fork, or above a deadline, can the way lead elsewhere.
    const auto fork = std::ranges::find_if(path_, [](const Link& link) {
      return link.can_end_early || link.state->has(FutureCore::has_many_sources);
    });
    if (fork == path_.end()) return nullptr;
    path_.erase(fork, path_.end());
    if (!std::exchange(may_retry, false)) return nullptr;
  }
}

bool Waiter::look_at_queued_call() {
  while (std::shared_ptr<FutureCore> call = queued_call()) {
    const std::shared_ptr<Route> route = call->origin_;
    Serial* serial = route->serial();
    if (serial && serial->contains_this_thread()) {
      throw Error("waiting for " + route->name() +
                      " inside the same [[serial]] object would never end; use `then` instead",
                  ErrorCode::wrong_state);
    }
    if (serial && serial->is_held_by_stop_hook()) {
      throw Error(
          "gave up waiting for " + route->name() +
              ": its [[serial]] object's stop hook has the turn, and may be waiting for this "
              "thread. The call runs after the hook",
          ErrorCode::wrong_state);
    }
    Pool* pool = serial ? Pool::behind(serial->target()) : route->pool();
    if (!this_thread.pool || !pool) return serial || this_thread.pool;
    // A call stays on its pool's threads for as long as that has one to spare.
    const bool has_deadline = timeout_ || path_.back().can_end_early;
    if (!pool->saturated() && (serial || has_deadline || pool != this_thread.pool)) break;
    if (has_deadline) {
      if (!loan_) lend_thread(*pool, std::move(call));
      break;
    }
    if (serial) {
      serial->rescue(*call);
      break;
    }
    run_in_place(*pool, std::move(call));
  }
  return this_thread.pool != nullptr;
}

void Waiter::lend_thread(Pool& pool, std::shared_ptr<FutureCore> call) {
  const auto loan = std::make_shared<bool>();
  Task task = [&pool, loan, awaited = std::move(call)]() mutable {
    Serial* serial = awaited->origin_->serial();
    serial ? serial->rescue(*awaited) : run_in_place(pool, std::move(awaited));
  };
  if (pool.lend_thread(task)) loan_ = loan;
}

void Waiter::run_in_place(Pool& pool, std::shared_ptr<FutureCore> call) {
  if (this_thread.depth == max_depth) {
    throw Error("cannot wait for " + call->origin_->name() +
                    ": 100,000 calls are waiting for each other already; use `then` instead",
                ErrorCode::wrong_state);
  }
  const Scoped deeper(this_thread.depth, this_thread.depth + 1);
  const auto run = [&] {
    if (FutureCore& claimed = *call; claimed.claim()) {
      pool.trim();
      claimed.run_claimed(std::move(call));
    }
  };
  if (!is_stack_half_used()) return run();
  std::thread([&, outer = this_thread] {
    this_thread = outer;
    run();
  }).join();
}

// A short call is over sooner than a sleeping thread could be woken.
bool Waiter::spin(Time end) const noexcept {
  static const bool has_other_cores = usable_cores() > 1;
  while (has_other_cores && std::chrono::steady_clock::now() < end) {
    for (int i = 0; i < 100; ++i) {
      if (state_->ready()) return true;
      relax();
    }
    std::this_thread::yield();
  }
  return false;
}

bool Waiter::sleep(Time end) {
  const auto is_over = [this] { return state_->ready() || has_expired_; };
  const auto parked = WorkTracker::park([&] { return is_over() || (loan_ && loan_->expired()); });
  Stripe& stripe = Stripe::of(state_.get());
  std::unique_lock lock(stripe.mutex);
  state_->set(FutureCore::has_sleeper);
  return wait_steadily(stripe.completed, lock, end, is_over);
}

Task Waiter::expire() noexcept {
  has_expired_ = true;
  return [&stripe = Stripe::of(state_.get())] { stripe.wake_sleepers(); };
}

}  // namespace mainspring::detail
