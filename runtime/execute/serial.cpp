#include "execute/serial.hpp"

#include <mainspring/detail/future_state.hpp>
#include "execute/pool.hpp"
#include "execute/this_thread.hpp"

namespace mainspring::detail {
namespace {

// After so many tasks the target's other work gets a chance.
constexpr int tasks_per_turn = 64;
constexpr Duration stop_hook_timeout = std::chrono::seconds(1);

PoolOptions options_over(Executor& target) {
  const Pool* pool = Pool::behind(target);
  PoolOptions options = pool ? pool->options() : PoolOptions{};
  if (options.rejection_policy == Rejection::caller_runs)
    options.rejection_policy = Rejection::wait;
  return options;
}

}  // namespace

struct Serial::TurnTask {
  static constexpr bool is_exempt = true, moves_quietly = true;

  std::shared_ptr<Serial> serial;

  void operator()() const noexcept {
    if (!serial->claim()) return;
    // A target that runs tasks inline would nest turn inside turn.
    const bool can_give_way = dynamic_cast<InlineExecutor*>(serial->target_.get()) == nullptr;
    do {
      serial->take_turn(nullptr);
      if (!serial->end_turn()) return;
    } while (!can_give_way && serial->claim());
    serial->schedule();
  }

  void refuse(Refusal reason) const noexcept {
    if (!serial->claim()) return;
    do {
      serial->refuse_queued(reason);
    } while (serial->end_turn() && serial->claim());
  }

  [[nodiscard]] bool spent() const noexcept { return serial->state_ == State::idle; }
};

Serial::Serial(std::shared_ptr<Executor> target)
    : QueueExecutor(options_over(*target), 1), target_(std::move(target)) {}

bool Serial::contains_this_thread() const noexcept {
  const ThisThread::SerialTurn* turn = this_thread.serial_turn;
  while (turn && turn->serial != this) turn = turn->outer;
  return turn != nullptr;
}

bool Serial::is_held_by_stop_hook() const noexcept {
  const Time since = stop_hook_began_;
  return since != Time::max() && std::chrono::steady_clock::now() - since > stop_hook_timeout;
}

Serial::Pushed Serial::push(Task& task, std::size_t allowance) {
  std::unique_lock lock(mutex_);
  if (!queue_.push(task, allowance)) return Pushed::full;
  if (state_ != State::idle) return Pushed::yes;
  state_ = State::scheduled;
  queue_.set_flag(false);
  // The task may end, and this with it, once it is scheduled.
  const auto self = shared_from_this();
  lock.unlock();
  schedule();
  return Pushed::yes;
}

void Serial::schedule() noexcept {
  Task turn = TurnTask{shared_from_this()};
  try {
    Pool* pool = Pool::behind(*target_);
    pool ? pool->execute_exempt(std::move(turn)) : target_->execute(std::move(turn));
  } catch (...) {
    turn.refuse(Refusal::rejected);  // NOLINT(bugprone-use-after-move): a throw leaves it as it was
  }
}

bool Serial::claim() noexcept {
  State expected = State::scheduled;
  return state_.compare_exchange_strong(expected, State::running);
}

void Serial::take_turn(const FutureCore* until) noexcept {
  const ThisThread::SerialTurn turn{this, this_thread.serial_turn};
  const Scoped inside(this_thread.serial_turn, &turn);
  Task task;
  for (int count = 0; queue_.pop(task, count == 0 ? 0 : 1);) {
    run(task);
    if (++count == tasks_per_turn || (until && until->ready())) return queue_.finish(1);
  }
}

bool Serial::end_turn() noexcept {
  const std::lock_guard lock(mutex_);
  const bool more = !queue_.flag_if_empty();
  state_ = more ? State::scheduled : State::idle;
  return more;
}

void Serial::rescue(const FutureCore& awaited) noexcept {
  if (!claim()) return;
  // The awaited call was queued before the claim, so if it is not complete, it is in the queue.
  if (!awaited.ready() && queue_.counts().waiting() == 1) {
    take_turn(&awaited);
  } else if (!awaited.ready()) {
    // The calls before it are unrelated work, which must not meet this thread's locks.
    try {
      std::thread([&, pool = this_thread.pool, outer = this_thread.serial_turn] {
        this_thread = {.pool = pool, .serial_turn = outer};
        take_turn(&awaited);
      }).join();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the waiter tries again
    }
  }
  if (end_turn()) schedule();
  if (Pool* pool = Pool::behind(*target_)) pool->trim();
}

}  // namespace mainspring::detail
