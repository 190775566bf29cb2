#include "execute/coroutine_run.hpp"

#include "execute/pool.hpp"
#include "execute/serial.hpp"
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
    static constexpr bool is_exempt = true;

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
    const std::optional<CarriedContext>& context = coroutine_->context_;
    if (context) {
      try {
        context->around([this] { coroutine_->run(work_); });
      } catch (...) {
        coroutine_->route_->report(std::current_exception());
      }
    }
    if (work_) coroutine_->run(work_);
    complete();
  }

  std::shared_ptr<CoroutineRun> coroutine_;
  Task work_;
};

CoroutineRun::CoroutineRun() : job_(this_thread.job) {
  if (!this_thread.route) {
    throw Error("a coroutine can be started only from a job or an async call");
  }
  route_ = std::const_pointer_cast<Route>(this_thread.route->shared_from_this());
  if (this_thread.context) context_ = *this_thread.context;
}

void CoroutineRun::execute(Task step) {
  if (!has_begun_.exchange(true)) return run(step);
  const auto state = std::make_shared<Step>(shared_from_this(), std::move(step));
  QueueExecutor* queue = route_->serial();
  if (!queue) queue = route_->pool();
  Task task = Step::Handle{state};
  queue ? queue->execute_exempt(std::move(task)) : route_->executor()->execute(std::move(task));
  waits_for(state);  // Only now, so that a waiter who sees it finds it in the queue.
}

void CoroutineRun::run(Task& step) noexcept {
  const Scoped inside(this_thread.route, route_.get());
  const Scoped as_job(this_thread.job, job_);
  const Scoped carrying(this_thread.context, context_ ? &*context_ : nullptr);
  const Scoped stepping(this_thread.coroutine, this);
  try {
    step();
  } catch (...) {
    route_->report(std::current_exception());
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
    if (auto call = queued_call(state.lock())) return call;
  }
  return nullptr;
}

}  // namespace mainspring::detail
