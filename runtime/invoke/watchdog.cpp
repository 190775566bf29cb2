#include "invoke/watchdog.hpp"

#include "invoke/endpoint.hpp"

namespace mainspring::detail {
namespace {

bool has_old_calls(const Endpoint& endpoint) noexcept {
  return endpoint.in_flight.has_pending(endpoint.cohort ^ 1);
}

// A call with a timeout is stuck as soon as it passes that. It may also wait long to start.
Duration allowance_of(const Endpoint& endpoint) noexcept {
  return stuck_after + endpoint.options().timeout.value_or(Duration());
}

}  // namespace

void Watchdog::watch(Endpoint& endpoint) noexcept {
  const std::lock_guard lock(mutex_);
  const Duration now = tracker_.clock.uptime();
  if (!endpoint.is_watched.exchange(true)) {
    endpoint.cohort ^= 1;
    watched_.push_back({std::static_pointer_cast<Endpoint>(endpoint.shared_from_this()), now});
  }
  look_after(now, overdue_after);
}

void Watchdog::look_after(Duration now, Duration delay) noexcept try {
  if (now + delay < next_look_ && tracker_.timer->set(*this, delay)) next_look_ = now + delay;
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `check` needs no thread
}

std::string Watchdog::diagnose(const Endpoint& endpoint, Duration swapped_at, Duration now) {
  if (endpoint.overdue_runs != 0) return "stuck: a call goes on past its timeout";
  if (has_old_calls(endpoint) && now - swapped_at >= allowance_of(endpoint)) {
    return "stuck: a call has not ended for " + format_duration(allowance_of(endpoint));
  }
  if (endpoint.waiting_callers != 0 && now - endpoint.last_room.load() >= overdue_after) {
    return "stuck: a caller waits for room in its executor's queue, which has had none for " +
           format_duration(overdue_after);
  }
  return {};
}

void Watchdog::check(Health& health) const {
  const std::lock_guard lock(mutex_);
  for (const Watched& watched : watched_) {
    const auto endpoint = watched.endpoint.lock();
    std::string text =
        endpoint ? diagnose(*endpoint, watched.swapped_at, tracker_.clock.uptime()) : "";
    if (!text.empty()) health.add({Health::Level::degraded, endpoint->name(), std::move(text)});
  }
}

Task Watchdog::expire() noexcept {
  tracker_.in_flight.enter();  // The App must outlive the look.
  return [this] {
    look();
    tracker_.in_flight.leave();
  };
}

void Watchdog::look() noexcept {
  std::vector<std::string> lines;
  std::vector<std::shared_ptr<Endpoint>> kept;  // Their last owners go outside the lock.
  std::unique_lock lock(mutex_);
  const Duration now = tracker_.clock.uptime();
  Duration delay = max_duration;
  std::erase_if(watched_, [&](Watched& watched) {
    Endpoint* endpoint = kept.emplace_back(watched.endpoint.lock()).get();
    if (!endpoint) return true;
    if (!has_old_calls(*endpoint)) {
      // A call enters and then looks whether it is watched, so one of us sees the other.
      endpoint->is_watched = false;
      if (!endpoint->in_flight.has_pending(endpoint->cohort) && !has_old_calls(*endpoint))
        return true;
      endpoint->is_watched = true;
      endpoint->cohort ^= 1;
      watched.swapped_at = now;
    }
    const std::string text = diagnose(*endpoint, watched.swapped_at, now);
    if (std::exchange(watched.told, text) != text && !text.empty())
      lines.push_back(endpoint->name() + ": " + text);
    // The longer nothing changes, the less often it looks.
    const Duration age = now - watched.swapped_at, left = allowance_of(*endpoint) - age;
    const bool is_pressing = endpoint->waiting_callers != 0 && text.empty();
    delay = std::min(
        {delay, is_pressing ? Duration() : age / 8, left > Duration() ? left : max_duration});
    return false;
  });
  next_look_ = Duration::max();
  if (!watched_.empty()) look_after(now, std::max(delay, overdue_after));
  lock.unlock();
  for (std::string& line : lines)
    tracker_.reporter.log_repeated("stuck", LogLevel::warning, std::move(line));
}

}  // namespace mainspring::detail
