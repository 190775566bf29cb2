#include "invoke/execution.hpp"

#include "execute/route.hpp"

#include <random>

namespace mainspring {

const Run& this_run() {
  return detail::this_thread.run ? detail::this_thread.run->facts() : detail::per_process<Run>();
}

namespace detail {

void CurrentRun::in_context(const std::function<void()>& work) const {
  if (!context) return work();
  bool called = false;
  (*context)([&] {
    if (!std::exchange(called, true)) work();
  });
  if (!called) throw Error("the context hook did not make the call", ErrorCode::other);
}

[[gnu::always_inline]] std::shared_ptr<FutureCore> Execution::invoke(Body& body) noexcept try {
  if (timeout || lateness > late_after || context || environment_.is_observed) [[unlikely]] {
    invoke_observed(body);
  } else {
    body.call();
  }
  return take_over(body, nullptr);
} catch (...) {
  return take_over(body, std::current_exception());
}

[[gnu::always_inline]] std::shared_ptr<FutureCore> Execution::take_over(
    Body& body, std::exception_ptr error) noexcept {
  if (error) error_ = std::move(error);
  std::shared_ptr<FutureCore> future = body.future();
  if (!future) [[likely]]
    return nullptr;
  future_ = future;
  return future->ready() ? nullptr : future;
}

void Execution::invoke_observed(Body& body) {
  if (timeout || lateness > late_after || is_heard()) note_start();
  if (lateness > late_after) environment_.events.publish(event(JobEvent::Kind::late));
  if (is_heard()) environment_.events.publish(event(JobEvent::Kind::started), job != nullptr);
  route_ = this_thread.route;
  if (timeout) environment_.tracker.timer->set(*this, *timeout);
  const auto through_chain = [&] {
    kind == Kind::carrier ? body.call()
                          : (chain ? *chain : environment_.chain).invoke(body, *name, true);
  };
  context ? in_context(through_chain) : through_chain();
}

void Execution::note_start() noexcept {
  if (!started) started = environment_.clock.uptime();
  if (run.scheduled_time == TimePoint()) run.scheduled_time = environment_.clock.now();
}

Outcome Execution::end() noexcept {
  if (timeout) [[unlikely]]
    environment_.tracker.timer->cancel(*this);
  on_app_stop_.reset();
  Outcome outcome{.error = std::move(error_), .timed_out = timed_out_};
  // It goes here, where no lock is held: its destructor may report an error.
  if (const std::shared_ptr<FutureCore> future = std::move(future_)) {
    // What an interceptor throws may be this very error.
    if (!outcome.error || outcome.error == future->error()) outcome.error = future->take_error();
  }
  if (outcome.error || outcome.timed_out) [[unlikely]]
    explain(outcome);
  return outcome;
}

void Execution::explain(Outcome& outcome) const noexcept {
  if (outcome.timed_out) {
    outcome.message = timeout_message(*timeout);
    if (overdue_runs) --*overdue_runs;
  }
  if (!outcome.error) return;
  const auto* own = error_as<Error>(outcome.error);
  if (const auto* request = dynamic_cast<const RetryAfter*>(own)) {
    outcome.retry_after = request->delay();
    return void(outcome.error = nullptr);
  }
  outcome.is_final = dynamic_cast<const GiveUp*>(own) != nullptr;
  outcome.message = message_of(outcome.error);
  thread_local std::minstd_rand random(std::random_device{}());
  if (!environment_.clock.is_manual()) outcome.spread = std::uniform_real_distribution()(random);
}

void Execution::publish_end(const Outcome& outcome) noexcept {
  if (!is_heard()) return;
  note_start();
  JobEvent ended = event(outcome.error         ? JobEvent::Kind::failed
                         : outcome.retry_after ? JobEvent::Kind::postponed
                                               : JobEvent::Kind::finished);
  ended.error = outcome.error;
  environment_.events.publish(ended, job != nullptr);
}

Task Execution::expire() noexcept {
  timed_out_ = true;
  if (overdue_runs) ++*overdue_runs;
  JobEvent expired = event(JobEvent::Kind::timed_out);
  expired.error = std::make_exception_ptr(Error(timeout_message(*timeout), ErrorCode::timed_out));
  WorkTracker& tracker = environment_.tracker;
  const bool is_call = kind == Kind::call || kind == Kind::posted_call;
  // The run may end while its listeners hear of this.
  return route_->count_in([&events = environment_.events,
                           &reporter = is_call ? tracker.call_reporter : tracker.reporter, expired,
                           is_of_job = job != nullptr, subject = *name,
                           source = stop_source()]() mutable {
    expired.job = subject;
    reporter.report(subject, expired.error);
    events.publish(expired, is_of_job);
    source.request_stop();
  });
}

JobEvent Execution::event(JobEvent::Kind what) const noexcept {
  const bool is_start = what == JobEvent::Kind::started || what == JobEvent::Kind::late;
  return {.kind = what,
          .job = *name,
          .time = environment_.clock.now(),
          .scheduled_time = run.scheduled_time,
          .attempt = run.attempt,
          .lateness = lateness,
          .duration = is_start ? Duration() : environment_.clock.uptime() - *started};
}

std::stop_source Execution::stop_source() {
  const std::lock_guard lock(stop_lock_);
  if (!stop.stop_possible()) stop = std::stop_source();
  return stop;
}

const Run& Execution::facts() {
  if (run.stop.stop_possible()) return run;
  note_start();
  if (kind == Kind::posted_call && !timeout) {
    run.stop = environment_.stop.get_token();
    return run;
  }
  std::stop_source source = stop_source();
  run.stop = source.get_token();
  if (kind == Kind::stop_hook && timeout) return run;
  on_app_stop_.emplace(environment_.stop.get_token(), PassOnStop{std::move(source)});
  return run;
}

}  // namespace detail
}  // namespace mainspring
