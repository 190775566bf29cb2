#pragma once

#include <mainspring/calendar.hpp>
#include <mainspring/job.hpp>
#include <mainspring/job_options.hpp>

#include <algorithm>

namespace mainspring::detail {

/// The slot of a job that has none.
struct Slot {
  static constexpr Duration none = Duration::max();
};

/// A step back of the wall clock by this much is a correction: slots before it are run again.
inline constexpr Duration clock_correction = std::chrono::hours(3);

template <class... Rules>
bool is(const Trigger& trigger) noexcept {
  return (std::holds_alternative<Rules>(trigger.rule()) || ...);
}
inline constexpr auto follows_wall_clock = is<Trigger::Cron, Trigger::Custom>;
/// Whether the next slot is known only after a run.
inline constexpr auto follows_runs = is<Trigger::FixedDelay, Trigger::Custom>;
inline constexpr auto is_periodic = is<Trigger::FixedRate, Trigger::Cron>;

/// A custom trigger's next slot. Throws what it throws, and Error if it does not move on.
std::optional<TimePoint> ask_custom_trigger(const Trigger& trigger, const TriggerContext& context);

class TriggerBackoff {
 public:
  /// How long to leave a custom trigger alone, after it has answered or failed.
  Duration after(bool has_answered) noexcept {
    using namespace std::chrono_literals;
    return wait_ = has_answered ? 0s : std::clamp<Duration>(2 * wait_, 1s, 1min);
  }

 private:
  Duration wait_{};
};

/// Which times are a job's slots, and what becomes of missed ones. No state, no threads.
///
/// Times are on the job's own clock, which is `to_wall` behind the wall clock: uptime for rates and
/// delays, so that a step of the wall clock does not move them. A custom trigger is asked by the
/// caller, because it runs a user's code.
class Timetable {
 public:
  /// What to do when a slot has come.
  struct Decision {
    /// The slot to run for, or Slot::none.
    Duration run;
    /// How many slots get no run.
    std::int64_t skipped;
    SkipReason reason;
    /// Slot::none if there is no more, or if it depends on the run: see `follows_runs`.
    Duration next;
  };

  /// More missed cron slots than this are not counted one by one.
  static constexpr std::int64_t most_counted = 100'000;

  Timetable(const Trigger& trigger, const JobOptions& options, const Calendar* calendar,
            Duration to_wall) noexcept
      : trigger_(trigger), options_(options), calendar_(calendar), to_wall_(to_wall) {}

  /// For a job that starts at `now`: the end of its initial delay.
  [[nodiscard]] Duration origin(Duration now) const noexcept;
  [[nodiscard]] Duration first(Duration now) const;
  /// The first slot from `now` on of a job that started earlier, in step with what it has done.
  [[nodiscard]] Duration first_from(Duration now, Duration origin, Duration last_run_end) const;
  /// For a rate or cron; Slot::none for the rest.
  [[nodiscard]] Duration after(Duration slot) const;
  /// A rate's and a cron's slots include those that the calendar excludes, so that these can be
  /// reported when they come. This is the first from `slot` on that gets a run.
  [[nodiscard]] Duration next_run(Duration slot) const {
    return calendar_ && is_periodic(trigger_) && slot != Slot::none ? allowed_from(slot, slot)
                                                                    : slot;
  }
  /// For a fixed delay.
  [[nodiscard]] Duration after_run(Duration finished) const;
  /// The slot that takes the place of `slot` when a pause ends.
  [[nodiscard]] Duration after_pause(Duration slot, Duration now) const;
  /// `busy_until` is when the job's last run ended.
  [[nodiscard]] Decision decide(Duration slot, Duration now, Duration busy_until) const;
  [[nodiscard]] bool has_ended(Duration time) const noexcept;
  [[nodiscard]] bool has_bounds() const noexcept {
    return calendar_ || options_.start_at || options_.end_at;
  }

  /// How long after `slot` its run starts. The same for the same `seed`.
  [[nodiscard]] Duration jitter(Duration slot, std::uint64_t seed) const noexcept;

 private:
  struct Backlog {
    std::int64_t count;
    Duration latest;
  };

  /// The timetable that gives this one's slots, with or without a run.
  [[nodiscard]] Timetable slots() const noexcept {
    return {trigger_, options_, is_periodic(trigger_) ? nullptr : calendar_, to_wall_};
  }
  [[nodiscard]] Decision exclude(Duration slot, Duration allowed) const;
  [[nodiscard]] Duration own(TimePoint time) const noexcept;
  [[nodiscard]] Duration candidate_from(Duration time, Duration anchor) const;
  [[nodiscard]] Duration allowed_from(Duration time, Duration anchor) const;
  [[nodiscard]] Backlog backlog(Duration slot, Duration now) const;
  [[nodiscard]] Duration nth_latest(Duration slot, Duration now, std::int64_t n) const;

  const Trigger& trigger_;
  const JobOptions& options_;
  const Calendar* calendar_;
  Duration to_wall_;
};

}  // namespace mainspring::detail
