#pragma once

#include "execute/work_tracker.hpp"
#include "invoke/chain.hpp"
#include "invoke/event_bus.hpp"
#include "invoke/watchdog.hpp"

namespace mainspring::detail {

/// What all runs of an App share. Endpoints and job handles keep it alive after the App has gone,
/// but then nothing is admitted, and `clock` must not be used. Thread-safe.
struct RunEnvironment {
  explicit RunEnvironment(Clock& app_clock) : clock(app_clock) {}

  Clock& clock;
  WorkTracker tracker{clock};
  EventBus events{tracker.reporter};
  /// For runs of no method.
  Chain chain;
  /// There is an interceptor or a listener. Until then, no run need look for either.
  std::atomic<bool> is_observed{false};
  Watchdog watchdog{tracker};
  /// Requested when the App's stop begins.
  std::stop_source stop;

  /// The hook in force is the last. The others stay, because a caller may still be in one.
  AppendList<ContextHook> context_hooks;
  std::atomic<const ContextHook*> context_hook{nullptr};
};

}  // namespace mainspring::detail
