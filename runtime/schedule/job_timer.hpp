#pragma once

#include <mainspring/clock.hpp>
#include "schedule/due_queue.hpp"

namespace mainspring::detail {

/// The entries that are not yet due, the one alarm that rings for the earliest, and how the wall
/// clock stands to the uptime that they go by. Not thread-safe.
class JobTimer {
 public:
  JobTimer(Clock& clock, ChunkPool& chunks) noexcept
      : queue(chunks), clock_(clock), wall_offset_(clock.now().time_since_epoch()) {
    wall_offset_ -= clock.uptime();  // Read second, so that the offset errs low.
  }

  struct Reading {
    Duration uptime;
    /// How far the wall clock has stepped since the last reading.
    Duration step{};
  };
  Reading read_clocks() noexcept {
    // A smaller difference between the clocks is noise from reading them.
    constexpr Duration noise = std::chrono::microseconds(100);
    const Duration before = clock_.uptime();
    const Duration wall = clock_.now().time_since_epoch();
    const Duration now = clock_.uptime();
    // The offset errs low, so that nothing on the wall clock is early.
    if (wall_offset_ <= wall - before && wall_offset_ >= wall - now - noise) return {now};
    return {now, wall - now - std::exchange(wall_offset_, wall - now)};
  }
  [[nodiscard]] Duration wall_offset() const noexcept { return wall_offset_; }

  void wake_at(Duration uptime) noexcept {
    if (uptime < alarm_at_ && alarm) alarm->set(alarm_at_ = uptime);
  }
  /// Between these two nobody sets the alarm, because the second does.
  void begin_ring() noexcept { alarm_at_ = Duration::min(); }
  void end_ring(Duration now, Duration next) noexcept {
    alarm_at_ = Duration::max();
    wake_at(std::max(std::min(next, queue.earliest()), now + clock_.granularity()));
  }

  /// Stale entries go when they are due, or here once they could outnumber the rest.
  template <class IsLive>
  void note_stale(std::size_t jobs, IsLive is_live) {
    constexpr std::size_t always_tolerated = 1024;
    if (++stale_ < always_tolerated + jobs / 2) return;
    stale_ = 0;
    queue.keep_only(is_live);
  }

  DueQueue queue;
  std::unique_ptr<Clock::Alarm> alarm;

 private:
  Clock& clock_;
  Duration wall_offset_;
  Duration alarm_at_ = Duration::max();
  std::size_t stale_ = 0;
};

}  // namespace mainspring::detail
