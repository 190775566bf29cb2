#include "app/shutdown.hpp"

#include "schedule/wait.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace mainspring::detail {

using Admission = WorkTracker::Admission;

std::vector<std::string> pending_work(const Services& services,
                                      const std::vector<std::shared_ptr<ManagedObject>>& objects) {
  std::vector<std::string> names = services.scheduler.running_jobs();
  const auto add_pending = [&](const std::vector<std::shared_ptr<Route>>& routes) {
    for (const auto& route : routes) {
      if (route->in_flight.pending() != 0) names.push_back(route->name());
    }
  };
  add_pending(services.executors.routes());
  for (const auto& object : objects) add_pending(object->routes());
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Shutdown::Shutdown(const Services& services, Parts parts, Duration timeout)
    : services_(services),
      parts_(std::move(parts)),
      timeout_(std::clamp(timeout, Duration::zero(), max_duration)),
      began_(services.clock.uptime()),
      began_in_real_time_(std::chrono::steady_clock::now()) {}

void Shutdown::begin(Executor& helpers, Queued queued) {
  // An object's own threads may go on calling until its stop hook has ended them.
  const bool has_hooks = std::ranges::any_of(parts_.objects, &ManagedObject::has_stop_hooks);
  if (queued == Queued::refuse) {
    services_.tracker->admission = Admission::none;
    refuse_queued();
  } else if (!has_hooks) {
    services_.tracker->admission = Admission::own_work;
  }
  try {
    helpers.execute([this] { run_stages_if_nobody_does(); });
  } catch (const CallError&) {
    unaided_ = true;
  }
  begun_ = true;
}

bool Shutdown::has_passed(Duration share_of_timeout) const {
  // A manual clock stands still while work is stuck on something else.
  return services_.clock.uptime() - began_ >= share_of_timeout ||
         std::chrono::steady_clock::now() - began_in_real_time_ >= share_of_timeout;
}

void Shutdown::run_stages_if_nobody_does() {
  if (!taken_.exchange(true)) run_stages();
}

void Shutdown::drain() {
  WorkTracker& tracker = *services_.tracker;
  Admission open = Admission::open;
  tracker.admission.compare_exchange_strong(open, Admission::own_work);
  wait_until(services_.clock, [&] { return tracker.in_flight.pending() == 0; });
  // Whatever was given up on is gone now. Stop hooks and destructors may make calls again.
  const std::lock_guard lock(mutex_);
  tracker.admission = Admission::own_work;
}

// Outside callers are shut out only if they never leave a quiet moment.
void Shutdown::drain_before_hook() {
  bool quiet = false;
  if (services_.tracker->admission == Admission::open) {
    wait_until(services_.clock, [&] {
      quiet = quiet || services_.tracker->in_flight.pending() == 0;
      return quiet || has_passed(timeout_ / 2);
    });
  }
  if (!quiet) drain();
}

void Shutdown::run_stages() noexcept {
  const auto doing = [this](const std::string& what) {
    const std::lock_guard lock(mutex_);
    doing_ = what;
  };
  for (const auto& object : std::views::reverse(parts_.objects)) {
    if (object->has_stop_hooks()) drain_before_hook();
    object->stop(doing);
    doing({});
  }
  drain();
  doing("the post-processors' stop");
  for (const auto& processor : std::views::reverse(parts_.processors)) processor->stop();
  services_.scheduler.stop_timer();
  services_.executors.release_threads();
  const std::lock_guard lock(mutex_);
  ended_ = true;
}

void Shutdown::refuse_queued() {
  for (const auto& object : parts_.objects) object->refuse_queued();
  services_.executors.refuse_queued();
}

std::optional<Overrun> Shutdown::wait_for_deadline() {
  for (Backoff backoff; !begun_;) backoff.pause();
  if (unaided_) run_stages_if_nobody_does();
  const auto is_over = [&] { return ended_ || has_passed(timeout_); };
  wait_until(services_.clock, is_over, began_ + timeout_);

  const std::lock_guard one_at_a_time(deadline_mutex_);
  {
    const std::lock_guard lock(mutex_);
    if (ended_ || overrun_) return overrun_;
    services_.tracker->admission = Admission::none;
  }
  refuse_queued();
  // With nothing left running, the last stages take no time.
  const auto grace_end = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  Overrun overrun;
  for (Backoff backoff; overrun.running.empty(); backoff.pause()) {
    overrun.running = pending_work(services_, parts_.objects);
    const std::lock_guard lock(mutex_);
    if (ended_) return std::nullopt;
    if (std::chrono::steady_clock::now() < grace_end) continue;
    if (!doing_.empty()) overrun.running.push_back(doing_);
    if (overrun.running.empty()) overrun.running.emplace_back("work that has no name");
  }
  services_.tracker->reporter.log(
      LogLevel::error, fmt::format("the stop's deadline of {} has passed; still running: {}",
                                   format_duration(timeout_), fmt::join(overrun.running, ", ")));
  const std::lock_guard lock(mutex_);
  return overrun_ = std::move(overrun);
}

void Shutdown::wait_for_end() {
  wait_for_deadline();
  wait_until(services_.clock, [&] { return ended_.load(); });
}

}  // namespace mainspring::detail
