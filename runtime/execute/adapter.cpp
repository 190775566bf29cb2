#include "execute/adapter.hpp"

#include "base/reporter.hpp"

#include <map>
#include <mutex>

namespace mainspring::detail {

struct Adapter::State {
  std::mutex mutex;
  std::map<std::uint64_t, Task> queued;
  std::uint64_t submitted = 0, started = 0, completed = 0;

  Task take(std::uint64_t number, bool to_run) {
    const std::lock_guard lock(mutex);
    auto node = queued.extract(number);
    if (node && to_run) ++started;
    return node ? std::move(node.mapped()) : Task();
  }
};

/// The right to run one task. If it is dropped unused, so is the task.
class Adapter::Claim {
 public:
  Claim(std::shared_ptr<State> state, std::uint64_t number)
      : state_(std::move(state)), number_(number) {}
  Claim(const Claim&) = delete;
  ~Claim() { withdraw(); }

  Task withdraw() { return state_->take(number_, false); }

  void run() {
    Task task = state_->take(number_, true);
    if (!task) return;
    default_reporter().guard("a task", task);
    const std::lock_guard lock(state_->mutex);
    ++state_->completed;
  }

 private:
  std::shared_ptr<State> state_;
  std::uint64_t number_;
};

Adapter::Adapter(Submit submit) : submit_(std::move(submit)), state_(std::make_shared<State>()) {}

void Adapter::execute(Task&& task) {
  std::unique_lock lock(state_->mutex);
  const std::uint64_t number = state_->submitted++;
  Task& place = state_->queued[number];
  const auto claim = std::make_shared<Claim>(state_, number);
  place = std::move(task);
  lock.unlock();
  try {
    submit_([claim] { claim->run(); });
  } catch (...) {
    task = claim->withdraw();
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
