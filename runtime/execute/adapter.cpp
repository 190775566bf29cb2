#include "execute/adapter.hpp"

#include "base/reporter.hpp"

#include <map>
#include <mutex>

namespace mainspring::detail {

struct Adapter::State {
  std::mutex mutex;
  std::map<std::uint64_t, Task> queued;
  std::atomic<std::uint64_t> submitted{0};
  std::uint64_t started = 0, completed = 0;

  Task take(std::uint64_t number, bool to_run) {
    const std::lock_guard lock(mutex);
    auto node = queued.extract(number);
    if (node && to_run) ++started;
    return node ? std::move(node.mapped()) : Task();
  }

  void run(std::uint64_t number) {
    Task task = take(number, true);
    if (!task) return;
    default_reporter().guard("a task", task);
    const std::lock_guard lock(mutex);
    ++completed;
  }
};

Adapter::Adapter(Submit submit) : submit_(std::move(submit)), state_(std::make_shared<State>()) {}

void Adapter::execute(Task&& task) {
  const std::uint64_t number = state_->submitted++;
  // If the user's executor drops its function unrun, the task is dropped too.
  const std::shared_ptr<State> claim(
      state_.get(), [state = state_, number](State*) { state->take(number, false); });
  try {
    std::unique_lock lock(state_->mutex);
    state_->queued[number] = std::move(task);
    lock.unlock();
    submit_([claim, number] { claim->run(number); });
  } catch (...) {
    if (Task unsent = state_->take(number, false)) task = std::move(unsent);
    throw;
  }
}

ExecutorStats Adapter::stats() const {
  const std::lock_guard lock(state_->mutex);
  return {.running = state_->started - state_->completed,
          .queued = state_->queued.size(),
          .completed = state_->completed};
}

void Adapter::refuse_queued(Refusal reason) noexcept {
  std::unique_lock lock(state_->mutex);
  auto tasks = std::exchange(state_->queued, {});
  lock.unlock();
  for (auto& [number, task] : tasks) task.refuse(reason);
}

}  // namespace mainspring::detail
