#include "invoke/endpoint.hpp"

namespace mainspring {
namespace detail {
namespace {

/// A stored call in its executor. A refusal is no error, because the call is still stored.
struct StoredCall final : Replay {
  static constexpr bool moves_quietly = true;

  StoredCall(Endpoint& to, std::shared_ptr<Launch> of)
      : guard(to), endpoint(&to), launch(std::move(of)) {}

  void operator()() noexcept {
    if (!endpoint->tracker().admits_queued() || !launch->admit()) return launch->end(nullptr);
    const WorkGuard::Inside inside(guard);
    try {
      method->replay(object, arguments, *this);
    } catch (...) {
      // Arguments that no longer fit fail the attempt, which no interceptor can look into.
      end({.error = std::current_exception(), .message = message_of(std::current_exception())});
    }
  }
  void refuse(Refusal /*reason*/) const noexcept { launch->end(nullptr); }

  void run(Body& body) noexcept override {
    Execution execution(endpoint->environment, endpoint->name(), Execution::Kind::call);
    endpoint->prepare(execution);
    execution.run = launch->run;
    execution.stop = launch->stop;
    const CurrentRun::Scope scope(execution);
    execution.invoke(body);
    const Outcome outcome = execution.end();
    execution.publish_end(outcome);
    end(outcome);
  }

  void end(const Outcome& outcome) const noexcept {
    if (outcome.error) endpoint->report(outcome.error);
    launch->end(&outcome);
  }

  WorkGuard guard;
  Endpoint* endpoint;
  std::shared_ptr<Launch> launch;
  const reflect::Method* method = nullptr;
  void* object = nullptr;
  std::string_view arguments;
};

}  // namespace

/// A call between two attempts. It holds no thread, and the timer owns it.
class Endpoint::RetryWait final : public Timer::Entry {
 public:
  RetryWait(Endpoint& of, Task&& task, FutureCore* state) noexcept
      : endpoint(std::static_pointer_cast<Endpoint>(of.shared_from_this())),
        task_(std::move(task)),
        state_(state) {
    is_awaited = true;
  }

  Task expire() noexcept override {
    return [self = std::unique_ptr<RetryWait>(this)] { self->resume(); };
  }

  const std::shared_ptr<Endpoint> endpoint;

 private:
  void resume() noexcept {
    if (state_ && !state_->requeue()) return task_.dismiss();  // It was cancelled meanwhile.
    if (endpoint->drops_retries() || is_early()) return void(task_.refuse(Refusal::shut_down));
    try {
      endpoint->execute_exempt(std::move(task_));
    } catch (...) {  // NOLINT(bugprone-empty-catch): it is refused below
    }
    task_.refuse(Refusal::rejected);  // NOLINT(bugprone-use-after-move): empty if it was taken
  }

  [[nodiscard]] bool is_early() const noexcept {
    return endpoint->environment.clock.uptime() < due;
  }

  Task task_;
  FutureCore* const state_;
};

void Endpoint::set_options(const RunOptions& options) {
  if (options != this->options())
    options_ = options == no_options ? &no_options : &all_options_.append(options);
}

void Endpoint::send(Task& task) {
  try {
    queue() ? queue()->execute(task, this) : executor()->execute(std::move(task));
  } catch (const CallError& error) {
    task.dismiss();  // NOLINT(bugprone-use-after-move): a throw leaves it as it was
    throw CallError(name() + ": " + error.what(), error.reason());
  } catch (...) {
    task.dismiss();
    throw;
  }
}

void Endpoint::begin_wait() noexcept {
  if (waiting_callers == 0) last_room = environment.clock.uptime();
  if (waiting_callers++ == 0) environment.watchdog.watch(*this);
}

void Endpoint::end_wait() noexcept {
  last_room = environment.clock.uptime();
  --waiting_callers;
}

void Endpoint::retry(Task&& task, Duration delay, FutureCore* state) noexcept {
  auto* wait =
      new RetryWait(*this, std::move(task), state);  // NOLINT(bugprone-unhandled-exception-at-new)
  const auto self = wait->endpoint;  // The call may end as soon as the timer has it.
  wait->due = Duration::max();
  bool is_set = false;
  try {
    is_set = !drops_retries() && tracker().timer->set(*wait, delay);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the timer has no thread
  }
  if (!is_set) return wait->expire()();
  if (drops_retries()) drop_retries();
}

void Endpoint::drop_retries() noexcept {
  drops_retries_ = true;
  if (!in_flight.has_pending(retrying)) return;
  drop_retries(tracker(), this);
}

void Endpoint::drop_retries(WorkTracker& tracker, const Endpoint* only) noexcept {
  tracker.timer->expire_early([only](const Timer::Entry& entry) {
    const auto* wait = dynamic_cast<const RetryWait*>(&entry);
    return wait && (!only || wait->endpoint.get() == only);
  });
}

void Endpoint::launch(std::shared_ptr<Launch> launch, const reflect::Method& method, void* object,
                      std::string_view arguments) noexcept try {
  StoredCall call(*this, launch);
  if (!call.guard.accepted()) return launch->end(nullptr);
  call.method = &method;
  call.object = object;
  call.arguments = arguments;
  Task task = std::move(call);
  send(task);
} catch (...) {
  launch->end(nullptr);
}

}  // namespace detail

void CallSite::send(Task& task) const { endpoint_->send(task); }

void CallSite::intercept(detail::Body& body) const {
  endpoint_->chain->invoke(body, endpoint_->name(), false);
}

void CallSite::store(std::string arguments) const {
  if (!endpoint_->store) throw Error(endpoint_->name() + " is not a durable method");
  const detail::WorkGuard guard(*endpoint_);
  if (!guard.accepted()) std::rethrow_exception(guard.refusal(Refusal::shut_down));
  endpoint_->store(std::move(arguments));
}

}  // namespace mainspring
