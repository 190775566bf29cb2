#include "invoke/event_bus.hpp"

namespace mainspring::detail {
namespace {

constexpr std::uint64_t warnings_per_window = 10;
constexpr Duration warning_window = std::chrono::minutes(1);

std::string_view explain(SkipReason reason) {
  switch (reason) {
    case SkipReason::still_running:
      return "its last run was still going";
    case SkipReason::rejected:
      return "its executor refused the run";
    case SkipReason::stopped:
      return "the App stopped first";
    default:
      return "it could not start in time";
  }
}

}  // namespace

void EventBus::publish(const JobEvent& event) noexcept {
  using Kind = JobEvent::Kind;

  const bool lost = event.kind == Kind::skipped && event.reason != SkipReason::excluded;
  if (lost || event.kind == Kind::late) warn(event);

  for (const auto* node = listeners.first(); node; node = node->next()) {
    reporter_.guard("a job listener", [&] { node->item(event); });
  }
}

void EventBus::warn(const JobEvent& event) noexcept {
  std::uint64_t left_out = 0;
  std::unique_lock lock(mutex_);
  if (event.time < window_start_ || event.time - window_start_ >= warning_window) {
    left_out = std::max(warnings_in_window_, warnings_per_window) - warnings_per_window;
    window_start_ = event.time;
    warnings_in_window_ = 0;
  }
  const std::uint64_t number = ++warnings_in_window_;
  lock.unlock();
  if (number > warnings_per_window) return;

  std::string line(event.job);
  if (event.kind == JobEvent::Kind::late) {
    const auto lateness = std::chrono::floor<std::chrono::milliseconds>(event.lateness);
    line += ": started " + format_duration(lateness) + " late";
  } else {
    line += ": " + std::to_string(event.skipped) + (event.skipped == 1 ? " slot" : " slots");
    line += " skipped, because " + std::string(explain(event.reason));
  }
  if (left_out != 0) line += " (and " + std::to_string(left_out) + " such lines left out before)";
  if (number == warnings_per_window) line += " (more such lines this minute are only counted)";
  reporter_.log(LogLevel::warning, line);
}

}  // namespace mainspring::detail
