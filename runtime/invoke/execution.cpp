#include "invoke/execution.hpp"

namespace mainspring {

const Run& this_run() {
  static const Run outside;
  return detail::this_thread.run ? detail::this_thread.run->facts() : outside;
}

namespace detail {

void CurrentRun::in_context(const std::function<void()>& work) const {
  if (!context) return work();
  bool called = false;
  (*context)([&] {
    if (!std::exchange(called, true)) work();
  });
  if (!called) throw Error("the context hook did not make the call");
}

std::shared_ptr<FutureCore> Execution::invoke(Body& body) noexcept {
  try {
    if (timeout || lateness > late_after || is_heard()) [[unlikely]]
      begin();
    context ? in_context([&] { chain->invoke(body); }) : chain->invoke(body);
  } catch (...) {
    error_ = std::current_exception();
  }
  future_ = body.future();
  return future_ && !future_->ready() ? future_ : nullptr;
}

void Execution::begin() {
  if (lateness > late_after) environment_.events.publish(event(JobEvent::Kind::late, started));
  if (is_heard()) environment_.events.publish(event(JobEvent::Kind::started, started));
  if (timeout) environment_.timer->set(*this, started + *timeout);
}

Outcome Execution::end() noexcept {
  if (timeout) environment_.timer->cancel(*this);
  on_app_stop_.reset();
  Outcome outcome{.error = std::move(error_), .timed_out = timed_out_};
  if (future_ && !outcome.error) outcome.error = future_->take_error();
  if (outcome.error || outcome.timed_out) [[unlikely]] {
    outcome.message = outcome.error ? message_of(outcome.error) : timeout_message(*timeout);
  }
  return outcome;
}

void Execution::publish_end(const Outcome& outcome, Duration now) noexcept {
  if (!is_heard()) return;
  JobEvent ended = event(outcome.error ? JobEvent::Kind::failed : JobEvent::Kind::finished, now);
  ended.error = outcome.error;
  environment_.events.publish(ended);
}

Task Execution::expire() noexcept {
  timed_out_ = true;
  JobEvent expired = event(JobEvent::Kind::timed_out, environment_.clock.uptime());
  expired.error = std::make_exception_ptr(Error(timeout_message(*timeout)));
  environment_.tracker.in_flight.enter();  // The run may end while its listeners hear of this.
  return [&environment = environment_, expired, name = std::string(name_),
          source = stop_source()]() mutable {
    expired.job = name;
    environment.tracker.reporter.report(name, expired.error);
    environment.events.publish(expired);
    source.request_stop();
    environment.tracker.in_flight.leave();
  };
}

JobEvent Execution::event(JobEvent::Kind kind, Duration now) const noexcept {
  return {.kind = kind,
          .job = name_,
          .time = environment_.clock.now() - (environment_.clock.uptime() - now),
          .scheduled_time = run.scheduled_time,
          .attempt = run.attempt,
          .lateness = lateness,
          .duration = now - started};
}

std::stop_source Execution::stop_source() {
  const std::lock_guard lock(stop_lock_);
  if (!stop.stop_possible()) stop = std::stop_source();
  return stop;
}

const Run& Execution::facts() {
  if (run.stop.stop_possible()) return run;
  std::stop_source source = stop_source();
  run.stop = source.get_token();
  on_app_stop_.emplace(environment_.stop.get_token(), PassOnStop{std::move(source)});
  return run;
}

}  // namespace detail
}  // namespace mainspring
