#include "app/shutdown.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <format>
#include <ranges>

namespace mainspring::detail {

using Admission = WorkTracker::Admission;

std::vector<std::string> pending_work(const Services& services, const Objects& objects) {
  std::vector<std::string> names = services.scheduler.running_jobs();
  const auto add_pending = [&](const std::vector<std::shared_ptr<Endpoint>>& routes) {
    for (const auto& route : routes) {
      if (route->in_flight.pending() != 0) names.push_back(route->name());
    }
  };
  add_pending(services.executors.endpoints());
  for (const auto& object : objects) add_pending(object->endpoints());
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Shutdown::Shutdown(const Services& services, Objects objects, Processors processors,
                   Duration timeout)
    : services_(services),
      objects_(std::move(objects)),
      processors_(std::move(processors)),
      timeout_(std::clamp(timeout, Duration::zero(), max_duration)),
      deadline_(Deadline::after(services.clock, timeout_)) {}

void Shutdown::begin(Executor& helpers, Queued queued) {
  // Stop callbacks and continuations run from here on, and may call `stop` again.
  const Scoped inside(this_thread.stopping, &services_.tracker);
  for (const auto& processor : processors_) processor->stopping();
  services_.scheduler.stop();
  services_.environment->stop.request_stop();
  Endpoint::drop_retries(services_.tracker);
  if (queued == Queued::refuse) {
    refuse_queued();
  } else if (std::ranges::none_of(objects_, &ManagedObject::has_stop_hooks)) {
    services_.tracker.admission = Admission::own_work;
  }
  stage_ = Stage::draining;
  try {
    helpers.execute([this] { run_stages(); });
  } catch (const CallError&) {
    stage_ = Stage::unaided;
    announce_progress();
  }
}

void Shutdown::run_stages() noexcept {
  WorkTracker& tracker = services_.tracker;
  const Scoped inside(this_thread.stopping, &tracker);
  const auto close = [&] {
    Admission expected = Admission::open;
    tracker.admission.compare_exchange_strong(expected, Admission::own_work);
  };
  wind_down(services_.clock, objects_,
            {[&] { return tracker.idle(); }, close, std::bind_front(&Shutdown::enter_stage, this),
             timeout_});
  enter_stage("the post-processors' stop");
  for (const auto& processor : std::views::reverse(processors_)) processor->stop();
  services_.scheduler.stop_timer();
  tracker.timer->close();
  services_.executors.release_threads();
  tracker.reporter.flush();
  stage_ = Stage::ended;
  announce_progress();
}

void Shutdown::enter_stage(const std::string& name) {
  // Whatever was given up on has drained. Stop hooks and destructors may make calls again.
  Admission expected = Admission::none;
  if (!name.empty())
    services_.tracker.admission.compare_exchange_strong(expected, Admission::own_work);
  const std::lock_guard lock(mutex_);
  doing_ = name;
}

void Shutdown::refuse_queued() {
  services_.tracker.admission = Admission::none;
  for (const auto& object : objects_) object->refuse_queued();
  services_.executors.refuse_queued();
}

std::optional<Overrun> Shutdown::wait_for_deadline() {
  wait_until(
      services_.clock, [&] { return stage_ == Stage::ended || stage_ == Stage::unaided; },
      deadline_);
  if (Stage unaided = Stage::unaided; stage_.compare_exchange_strong(unaided, Stage::draining))
    run_stages();
  std::call_once(deadline_kept_, [this] {
    const auto has_ended = [this] { return stage_ == Stage::ended; };
    if (has_ended()) return;
    const Scoped inside(this_thread.stopping, &services_.tracker);
    refuse_queued();
    services_.tracker.reporter.flush();
    // With nothing left running, the last stages take no time.
    const Deadline grace = Deadline::after(*system_clock(), std::chrono::milliseconds(100));
    std::vector<std::string> running = pending_work(services_, objects_);
    if (running.empty()) {
      if (wait_until(*system_clock(), has_ended, grace)) return;
      const std::lock_guard lock(mutex_);
      running.push_back(doing_.empty() ? "work that has no name" : doing_);
    }
    services_.tracker.reporter.log(
        LogLevel::error, std::format("the stop's deadline of {} has passed; still running: {}",
                                     format_duration(timeout_), join_with(running, ", ")));
    overrun_ = {std::move(running)};
  });
  return overrun_;
}

void Shutdown::wait_for_end() {
  wait_for_deadline();
  wait_until(services_.clock, [&] { return stage_ == Stage::ended; });
}

}  // namespace mainspring::detail
