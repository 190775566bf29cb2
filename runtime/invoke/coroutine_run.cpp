#include "invoke/coroutine_run.hpp"

#include "execute/this_thread.hpp"

namespace mainspring::detail {

class CoroutineRun::Step final : public FutureCore {
 public:
  Step(std::shared_ptr<CoroutineRun> coroutine, Task work)
      : coroutine_(std::move(coroutine)), work_(std::move(work)) {
    queue_on(coroutine_->route_);
  }

  /// What the executor holds.
  struct Handle {
    static constexpr bool is_exempt = true, moves_quietly = true;

    std::shared_ptr<Step> step;

    void operator()() const noexcept {
      if (step->claim()) step->run_claimed({});
    }
    void refuse(Refusal reason) const noexcept {
      if (!step->claim()) return;
      const Scoped inside(this_thread.route, step->coroutine_->route_.get());
      step->work_.refuse(reason);
      step->complete();
    }
    [[nodiscard]] bool spent() const noexcept { return !step->queued(); }
  };

 private:
  void run_claimed(std::shared_ptr<FutureCore>&& /*self*/) noexcept override {
    coroutine_->run(work_, true);
    complete();
  }

  std::shared_ptr<CoroutineRun> coroutine_;
  Task work_;
};

CoroutineRun::CoroutineRun() {
  if (!this_thread.route || !this_thread.run) {
    throw Error("a coroutine can be started only from a job or an async call",
                ErrorCode::wrong_state);
  }
  route_ = std::const_pointer_cast<Route>(this_thread.route->shared_from_this());
  set(has_many_sources);
  facts_ = this_thread.run->facts();
  job_ = this_thread.run->job;
  if (this_thread.run->context) context_ = *this_thread.run->context;
}

void CoroutineRun::execute(Task step) {
  if (!has_begun_.exchange(true)) return run(step, false);
  const auto state = std::make_shared<Step>(shared_from_this(), std::move(step));
  route_->execute_exempt(Step::Handle{state});
  waits_for(state);  // Only now, so that a waiter who sees it finds it in the queue.
}

void CoroutineRun::run(Task& step, bool enters_context) noexcept {
  struct InStep final : CurrentRun {
    const Run& facts() override { return held; }
    explicit InStep(const Run& run) noexcept : held(run) {}
    const Run& held;
  } current(facts_);
  current.job = job_;
  if (context_) current.context = &context_;
  const Scoped inside(this_thread.route, route_.get());
  const CurrentRun::Scope scope(current);
  const Scoped stepping(this_thread.coroutine, this);
  // A step must run even if the context hook fails, or the coroutine would be lost.
  for (; step; enters_context = false) {
    route_->tracker().call_reporter.guard(
        route_->name(), [&] { enters_context ? current.in_context([&] { step(); }) : step(); });
  }
}

void CoroutineRun::waits_for(const std::shared_ptr<FutureCore>& state) {
  const std::lock_guard lock(mutex_);
  if (awaited_.size() == awaited_.capacity()) {
    std::erase_if(awaited_, [](const auto& earlier) { return earlier.expired(); });
    awaited_.reserve(2 * awaited_.size());
  }
  awaited_.push_back(state);
}

std::shared_ptr<FutureCore> CoroutineRun::source() const {
  std::unique_lock lock(mutex_);
  const auto awaited = awaited_;
  lock.unlock();
  for (const auto& state : awaited) {
    if (auto next = state.lock(); leads_to_queued_call(next)) return next;
  }
  return nullptr;
}

// Its steps go on, so that it can unwind. The calls that it awaits are withdrawn.
void CoroutineRun::withdraw(const std::shared_ptr<FutureCore>& /*self*/,
                            Futures& sources) noexcept {
  const std::lock_guard lock(mutex_);
  for (const auto& state : awaited_) sources.push_back(state.lock());
}

}  // namespace mainspring::detail
