#include "execute/queue_executor.hpp"

#include "execute/this_thread.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace mainspring::detail {
namespace {

constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max() / 2;

std::size_t limit_of(const PoolOptions& options, std::size_t threads) {
  return std::min(options.queue_capacity.value_or(no_limit), no_limit) + threads;
}

}  // namespace

std::exception_ptr refusal_error(Refusal reason, std::string_view subject) {
  constexpr std::array causes{" was rejected: its executor is full",
                              " was evicted from the queue by a newer one",
                              " did not run: its executor has shut down", " was cancelled",
                              " was cancelled at its deadline"};
  return std::make_exception_ptr(
      CallError(std::string(subject) + causes[static_cast<std::size_t>(reason)], reason));
}

QueueExecutor::QueueExecutor(PoolOptions options, std::size_t threads)
    : queue_(limit_of(options, threads)), options_(std::move(options)) {
  if (!options_.on_error) return;
  reporter_.on_error([this](const Failure& failure) { options_.on_error(failure.error); });
}

void QueueExecutor::admit(Task& task, RoomWatcher* watcher) {
  Backoff backoff;
  for (std::size_t allowance = 0;;) {
    const Pushed pushed = push(task, allowance);
    if (pushed == Pushed::yes) return;
    if (pushed == Pushed::closed) return refuse(task, Refusal::shut_down);

    switch (allowance == 0 ? options_.rejection_policy : Rejection::abort) {
      case Rejection::caller_runs:
        if (!this_thread.is_timer && !inside_loop()) return run(task);
        allowance = max_overflow;
        break;
      case Rejection::wait:
        if (!may_wait_for_room()) {
          allowance = max_overflow;
        } else if (backoff.is_spinning()) {
          backoff.pause();  // A busy queue soon has room, and its worker need not wake this thread.
        } else {
          if (watcher) watcher->begin_wait();
          queue_.wait_for_room();
          if (watcher) watcher->end_wait();
        }
        break;
      case Rejection::abort:
        ++rejected_;
        std::rethrow_exception(refusal_error(Refusal::rejected, "the task"));
      case Rejection::discard_oldest:
        if (refuse_oldest(Refusal::evicted)) break;
        [[fallthrough]];
      case Rejection::discard:
        ++rejected_;
        return refuse(task, Refusal::rejected);
    }
  }
}

void QueueExecutor::execute_exempt(Task&& task) {
  if (queue_.push_quietly(task)) return;
  if (push(task, no_limit) != Pushed::yes) refuse(task, Refusal::shut_down);
}

bool QueueExecutor::refuse_oldest(Refusal reason) noexcept {
  Task task;
  if (!(reason == Refusal::evicted ? queue_.evict(task) : queue_.pop(task, 0))) return false;
  queue_.finish(1);
  ++dropped_from_queue_;
  if (reason != Refusal::shut_down && !task.spent()) ++rejected_;
  refuse(task, reason);
  return true;
}

void QueueExecutor::refuse_queued(Refusal reason) noexcept {
  while (refuse_oldest(reason)) {
  }
}

void QueueExecutor::refuse(Task& task, Refusal reason) const noexcept {
  if (!task.refuse(reason)) reporter_.report(name_, refusal_error(reason, "a task"));
}

ExecutorStats QueueExecutor::queue_stats() const noexcept {
  const std::uint64_t dropped = dropped_from_queue_;
  const TaskQueue::Counts counts = queue_.counts();
  return {.running = counts.popped - counts.finished,
          .queued = counts.waiting(),
          .completed = counts.finished - dropped,
          .rejected = rejected_};
}

}  // namespace mainspring::detail
