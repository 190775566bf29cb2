#include "invoke/event_bus.hpp"

namespace mainspring::detail {

void EventBus::publish(const JobEvent& event, bool is_of_job) noexcept {
  using Kind = JobEvent::Kind;

  const bool lost = event.kind == Kind::skipped && event.reason != SkipReason::excluded;
  if (lost || event.kind == Kind::late) warn(event);

  for (const auto* node : {is_of_job ? job_listeners.first() : nullptr, run_listeners.first()}) {
    for (; node; node = node->next())
      reporter_.guard(is_of_job ? "a job listener" : "a run listener", [&] { node->item(event); });
  }
}

void EventBus::warn(const JobEvent& event) const noexcept {
  std::string line(event.job);
  if (event.kind == JobEvent::Kind::late) {
    const auto lateness = std::chrono::floor<std::chrono::milliseconds>(event.lateness);
    line += ": started " + format_duration(lateness) + " late";
  } else {
    line += ": " + std::to_string(event.skipped) + (event.skipped == 1 ? " slot" : " slots");
    line += " skipped, because ";
    line += event.reason == SkipReason::still_running ? "its last run was still going"
            : event.reason == SkipReason::rejected    ? "its executor refused the run"
            : event.reason == SkipReason::stopped     ? "the App stopped first"
                                                      : "it could not start in time";
  }
  // A stall makes every job late at once.
  reporter_.log_repeated("late or skipped", LogLevel::warning, std::move(line));
}

}  // namespace mainspring::detail
