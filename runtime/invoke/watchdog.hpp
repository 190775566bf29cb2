#pragma once

#include <mainspring/health.hpp>
#include "execute/work_tracker.hpp"

#include <vector>

namespace mainspring::detail {

class Endpoint;

/// Finds calls that do not end, without any call reading a clock. Thread-safe.
///
/// An endpoint counts new calls in one of two cohorts. Whenever the other has drained, the watchdog
/// swaps them, so a cohort that does not drain holds a call from before the last swap. It looks
/// only at endpoints with work, and sleeps while there are none.
class Watchdog final : private Timer::Entry {
 public:
  explicit Watchdog(WorkTracker& tracker) noexcept : tracker_(tracker) {}
  Watchdog(const Watchdog&) = delete;
  ~Watchdog() { tracker_.timer->cancel(*this); }

  /// From a call that finds its endpoint unwatched, or begins to wait for room.
  void watch(Endpoint& endpoint) noexcept;
  void check(Health& health) const;

 private:
  struct Watched {
    std::weak_ptr<Endpoint> endpoint;
    /// In uptime.
    Duration swapped_at;
    /// What the log has been told.
    std::string told{};
  };

  /// Empty if nothing is stuck.
  [[nodiscard]] static std::string diagnose(const Endpoint& endpoint, Duration swapped_at,
                                            Duration now);
  Task expire() noexcept override;
  void look() noexcept;
  void look_after(Duration now, Duration delay) noexcept;

  WorkTracker& tracker_;
  mutable std::mutex mutex_;
  std::vector<Watched> watched_;
  Duration next_look_ = Duration::max();
};

}  // namespace mainspring::detail
