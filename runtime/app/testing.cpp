#include <mainspring/testing.hpp>

#include "app/core.hpp"

namespace mainspring::testing {

void wait_until_idle(App& app, Duration timeout) {
  const detail::AppCore& core = detail::AppCore::of(app);
  Clock& clock = app.clock();
  const detail::Deadline give_up{.real_time = detail::Deadline::after(clock, timeout).real_time};
  while (detail::wait_until(clock, [&] { return core.services().tracker.idle(); }, give_up)) {
    if (!clock.let_time_pass(clock.uptime())) return;  // What is due right now counts as work.
  }
  std::string message = "the App is not idle after " + format_duration(timeout) + ":";
  for (const std::string& name : pending_work(core.services(), core.objects()))
    message += " " + name;
  throw Error(message, ErrorCode::timed_out);
}

void run_job(App& app, std::string_view name) {
  struct Request final : detail::Launch {
    std::optional<Duration> admit() noexcept override { return Duration(); }
    void end(const detail::Outcome* how) noexcept override {
      if (how) outcome = *how;
      has_ended = true;
      detail::announce_progress();
    }
    std::optional<detail::Outcome> outcome;
    std::atomic<bool> has_ended{false};
  };
  detail::AppCore& core = detail::AppCore::of(app);
  const Job job = app.job(name);
  const auto request = std::make_shared<Request>();
  request->run.scheduled_time = app.clock().now();
  core.connect_scheduler();
  core.services().scheduler.launch(job, request);
  detail::wait_until(app.clock(), [&] { return request->has_ended.load(); });
  if (!request->outcome) throw Error(std::string(name) + " did not run", ErrorCode::other);
  if (request->outcome->error) std::rethrow_exception(request->outcome->error);
}

}  // namespace mainspring::testing
