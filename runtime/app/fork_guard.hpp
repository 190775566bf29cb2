#pragma once

#include "execute/work_tracker.hpp"

#include <pthread.h>

#include <list>

namespace mainspring::detail {

/// While it lives, a forked child finds `tracker` marked as such, if its App has had any work.
/// Until then the App has no threads, so a daemon can still fork.
class ForkGuard {
 public:
  explicit ForkGuard(WorkTracker& tracker) {
    const std::lock_guard lock(registry().mutex);
    position_ = registry().trackers.insert(registry().trackers.end(), &tracker);
  }
  ForkGuard(const ForkGuard&) = delete;
  ~ForkGuard() {
    const std::lock_guard lock(registry().mutex);
    registry().trackers.erase(position_);
  }

 private:
  struct Registry {
    std::mutex mutex;
    std::list<WorkTracker*> trackers;
  };

  // Never destroyed, because an App with static storage may outlive it otherwise.
  static Registry& registry() {
    static Registry* const all = [] {
      pthread_atfork([] { registry().mutex.lock(); }, [] { registry().mutex.unlock(); },
                     mark_forked);
      return new Registry;
    }();
    return *all;
  }

  static void mark_forked() noexcept {
    for (WorkTracker* tracker : registry().trackers) {
      if (tracker->in_flight.entered() != 0) tracker->admission = WorkTracker::Admission::forked;
    }
    registry().mutex.unlock();
  }

  std::list<WorkTracker*>::iterator position_;
};

}  // namespace mainspring::detail
