#include "schedule/event_bus.hpp"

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

void EventBus::listen(JobListener listener) {
  const std::lock_guard lock(mutex_);
  Listeners next = versions_.empty() ? Listeners() : versions_.front();
  next.push_back(std::make_shared<const JobListener>(std::move(listener)));
  listeners_ = &versions_.emplace_front(std::move(next));
}

void EventBus::forget_listeners() noexcept {
  listeners_ = nullptr;
  std::unique_lock lock(mutex_);
  const auto versions = std::exchange(versions_, {});
  lock.unlock();
}

void EventBus::publish(const JobEvent& event) noexcept {
  using Kind = JobEvent::Kind;
  if (event.error) reporter_.report(event.job, event.error);
  const bool lost = event.kind == Kind::skipped && event.reason != SkipReason::excluded;
  if (lost || event.kind == Kind::late) warn(event);

  const Listeners* listeners = listeners_.load(std::memory_order_acquire);
  if (!listeners) return;
  for (const auto& listener : *listeners) {
    reporter_.guard("a job listener", [&] { (*listener)(event); });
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
