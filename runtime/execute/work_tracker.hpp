#pragma once

#include "base/adaptive_mutex.hpp"
#include "base/reporter.hpp"
#include "execute/this_thread.hpp"
#include "execute/timer.hpp"
#include "execute/wait.hpp"

#include <array>
#include <atomic>
#include <cstdint>

namespace mainspring::detail {

/// Counts work in and out, on separate cache lines so that callers and workers do not contend.
/// Leaving is the last thing that work does, so whoever sees it idle may destroy it.
///
/// Work is counted in one of a few *cohorts*, which lets a watchdog tell old work from new.
class InFlightCount {
 public:
  using Cohort = std::uint8_t;
  static constexpr Cohort cohorts = 3;

  void enter(Cohort cohort = 0) noexcept { entered_[cohort].fetch_add(1); }
  void leave(Cohort cohort = 0) noexcept {
    left_[cohort].fetch_add(1);
    announce_progress();
  }

  [[nodiscard]] std::uint64_t entered() const noexcept {
    return entered_[0] + entered_[1] + entered_[2];
  }
  [[nodiscard]] std::uint64_t left() const noexcept { return left_[0] + left_[1] + left_[2]; }
  /// Zero only if there was a moment without work.
  [[nodiscard]] std::uint64_t pending() const noexcept {
    const std::uint64_t gone = left();
    return entered() - gone;
  }
  [[nodiscard]] bool has_pending(Cohort cohort) const noexcept {
    const std::uint64_t gone = left_[cohort];
    return entered_[cohort] != gone;
  }

 private:
  alignas(cache_line) std::array<std::atomic<std::uint64_t>, cohorts> entered_{};
  alignas(cache_line) std::array<std::atomic<std::uint64_t>, cohorts> left_{};
};

/// Counts an App's work, and decides what is admitted. Routes keep it alive after the App has gone.
class WorkTracker {
 public:
  explicit WorkTracker(Clock& app_clock) : clock(app_clock) {}

  enum class Admission {
    open,
    own_work,  ///< Only from the App's running work.
    none,      ///< The stop's deadline has passed, and what is queued must not start either.
  };

  /// Says, while the result lives, that this thread's work is blocked until `released` is true.
  [[nodiscard]] static std::shared_ptr<void> park(std::function<bool()> released);

  /// Whether this process is a child of the one that has the App's threads. An App that has had no
  /// work has no threads either, so a daemon can still fork, and the child then takes it over.
  [[nodiscard]] bool is_forked() const noexcept {
    if (fork_depth_ == fork_depth()) [[likely]]
      return false;
    if (in_flight.entered() == 0) fork_depth_ = fork_depth();
    return fork_depth_ != fork_depth();
  }
  /// Throws Error if `is_forked`.
  void require_own_process() const {
    if (is_forked()) [[unlikely]]
      throw_forked();
  }

  [[nodiscard]] bool admits_queued() const noexcept {
    return admission != Admission::none && !is_forked();
  }
  [[nodiscard]] bool idle() const noexcept { return in_flight.pending() == 0; }

  /// It must not be used once the App has gone.
  Clock& clock;
  const std::shared_ptr<Timer> timer = std::make_shared<Timer>(clock);
  InFlightCount in_flight;
  Probes parked;
  std::atomic<Admission> admission{Admission::open};
  Reporter reporter;
  /// For the errors of async calls, which can have a handler of their own.
  Reporter call_reporter{&reporter};

 private:
  [[noreturn]] static void throw_forked();

  mutable std::atomic<unsigned> fork_depth_{fork_depth()};
};

}  // namespace mainspring::detail
