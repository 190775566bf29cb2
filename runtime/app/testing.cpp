#include <mainspring/testing.hpp>

#include "app/core.hpp"
#include "schedule/wait.hpp"

namespace mainspring::testing {

void wait_until_idle(App& app, Duration timeout) {
  const detail::AppCore& core = detail::AppCore::of(app);
  const auto give_up = std::chrono::steady_clock::now() + std::min(timeout, max_duration);
  bool idle = false;
  detail::wait_until(app.clock(), [&] {
    idle = idle || core.services().tracker->in_flight.pending() == 0;
    // What is due right now counts as work.
    if (idle && app.clock().let_time_pass(app.clock().uptime())) idle = false;
    return idle || std::chrono::steady_clock::now() > give_up;
  });
  if (idle) return;
  std::string message = "the App is not idle after " + format_duration(timeout) + ":";
  for (const std::string& name : pending_work(core.services(), core.objects()))
    message += " " + name;
  throw Error(message);
}

void run_job(App& app, std::string_view name) {
  detail::AppCore& core = detail::AppCore::of(app);
  const Job job = app.job(name);
  const auto promise = std::make_shared<Promise<detail::RunOutcome>>();
  Future<detail::RunOutcome> ended = promise->future();
  core.connect_scheduler();
  detail::ExtraRun run;
  run.run.scheduled_time = app.clock().now();
  run.done = [promise](const detail::RunOutcome& outcome) { promise->set_value(outcome); };
  core.services().scheduler.launch(job, std::move(run));
  detail::wait_until(app.clock(), [&] { return ended.ready(); });
  const detail::RunOutcome outcome = ended.get();
  if (!outcome.result) throw Error(std::string(name) + " did not run");
  if (outcome.error) std::rethrow_exception(outcome.error);
}

}  // namespace mainspring::testing
