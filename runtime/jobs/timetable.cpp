#include "jobs/timetable.hpp"

#include <deque>

namespace mainspring::detail {
namespace {

using namespace std::chrono_literals;

// Under `skip`, how late a slot may be and still count as on time: one on its own, and the latest
// of several.
constexpr Duration lone_slot_grace = 1min, latest_slot_grace = 1s;

// A calendar and a trigger can miss each other for ever.
constexpr int most_exclusions_in_a_row = 100'000;

}  // namespace

std::optional<TimePoint> ask_custom_trigger(const Trigger& trigger, const TriggerContext& context) {
  const std::optional<TimePoint> next = trigger.next(context);
  if (next && context.last && *next <= context.last->scheduled) {
    throw Error("it gave " + format_instant(*next) + ", which is not after the last slot");
  }
  return next;
}

// Clamped, so that TimePoint::min() and max() as bounds do not overflow.
Duration Timetable::own(TimePoint time) const noexcept {
  return std::clamp(time.time_since_epoch(), -max_duration, 5 * max_duration) - to_wall_;
}

bool Timetable::has_ended(Duration time) const noexcept {
  return time == Slot::none || (options_.end_at && time > own(*options_.end_at));
}

// The trigger's first time at or after `time`. `anchor` is one of a rate's slots.
[[gnu::always_inline]] Duration Timetable::candidate_from(Duration time, Duration anchor) const {
  if (const auto* rate = std::get_if<Trigger::FixedRate>(&trigger_.rule())) {
    if (time <= anchor) return anchor;
    return anchor + (time - anchor + rate->period - 1ns) / rate->period * rate->period;
  }
  if (const auto* cron = std::get_if<Trigger::Cron>(&trigger_.rule())) {
    const auto next = cron->expression.next(TimePoint(time + to_wall_ - 1ns), cron->zone);
    return next ? next->time_since_epoch() - to_wall_ : Slot::none;
  }
  return time;
}

Duration Timetable::allowed_from(Duration time, Duration anchor) const {
  if (options_.start_at) time = std::max(time, own(*options_.start_at));
  for (int tries = 0; tries < most_exclusions_in_a_row; ++tries) {
    const Duration slot = candidate_from(time, anchor);
    if (has_ended(slot)) break;
    if (!calendar_) return slot;
    const auto included = calendar_->next_included(TimePoint(slot + to_wall_));
    if (!included) break;
    time = own(*included);
    if (time == slot) return slot;
    if (time < slot) break;
  }
  return Slot::none;
}

[[gnu::always_inline]] Duration Timetable::after(Duration slot) const {
  if (const auto* rate = std::get_if<Trigger::FixedRate>(&trigger_.rule())) {
    const Duration next = slot + rate->period;
    return options_.end_at ? slots().allowed_from(next, next) : next;
  }
  return is<Trigger::Cron>(trigger_) ? slots().allowed_from(slot + 1ns, slot) : Slot::none;
}

[[gnu::always_inline]] Duration Timetable::origin(Duration now) const noexcept {
  if (const auto* rate = std::get_if<Trigger::FixedRate>(&trigger_.rule()))
    return now + rate->initial_delay;
  if (const auto* once = std::get_if<Trigger::Once>(&trigger_.rule())) return now + once->delay;
  const auto* delay = std::get_if<Trigger::FixedDelay>(&trigger_.rule());
  return delay ? now + delay->initial_delay : now;
}

Duration Timetable::first(Duration now) const {
  return first_from(now, origin(now), Duration::min());
}

Duration Timetable::first_from(Duration now, Duration origin, Duration last_run_end) const {
  if (origin == Slot::none) return Slot::none;
  const Duration earliest = std::max(now, origin);
  const bool has_run = last_run_end >= origin;
  if (is<Trigger::FixedRate>(trigger_)) {
    return slots().allowed_from(earliest, options_.start_at ? own(*options_.start_at) : origin);
  }
  if (const auto* delay = std::get_if<Trigger::FixedDelay>(&trigger_.rule())) {
    return allowed_from(has_run ? std::max(now, last_run_end + delay->delay) : earliest, now);
  }
  if (is<Trigger::Once>(trigger_)) {
    return has_run ? Slot::none : allowed_from(earliest, now);
  }
  return after(now);
}

Duration Timetable::after_run(Duration finished) const {
  return allowed_from(finished + std::get<Trigger::FixedDelay>(trigger_.rule()).delay, finished);
}

Duration Timetable::after_pause(Duration slot, Duration now) const {
  return slot >= now ? slot : slots().allowed_from(now, slot);
}

// The `n`th slot back from `now`, and no earlier than `slot`. Looks back over a window that
// doubles.
Duration Timetable::nth_latest(Duration slot, Duration now, std::int64_t n) const {
  const auto* rate = std::get_if<Trigger::FixedRate>(&trigger_.rule());
  for (Duration window = rate ? rate->period : 1s;; window *= 2) {
    const Duration from = window < now - slot ? now - window : slot;
    std::deque<Duration> latest;
    for (Duration time = allowed_from(from, slot); time <= now; time = next_run(after(time))) {
      latest.push_back(time);
      if (std::ssize(latest) > n) latest.pop_front();
    }
    if (std::ssize(latest) == n || from == slot) return latest.empty() ? slot : latest.front();
  }
}

Timetable::Backlog Timetable::backlog(Duration slot, Duration now) const {
  if (const auto* rate = std::get_if<Trigger::FixedRate>(&trigger_.rule()); rate && !calendar_) {
    const std::int64_t later = (now - slot) / rate->period;
    return {later + 1, slot + later * rate->period};
  }
  Backlog found{1, slot};
  for (Duration time = next_run(after(slot)); time <= now; time = next_run(after(time))) {
    if (found.count > most_counted) return {found.count, nth_latest(slot, now, 1)};
    found = {found.count + 1, time};
  }
  return found;
}

// The slots from `slot` up to `allowed` get no run.
Timetable::Decision Timetable::exclude(Duration slot, Duration allowed) const {
  if (is<Trigger::Custom>(trigger_)) allowed = Slot::none;
  const Duration last = allowed != Slot::none ? allowed - 1ns
                        : options_.end_at     ? own(*options_.end_at)
                                              : slot;
  const std::int64_t count =
      is_periodic(trigger_) && last > slot ? slots().backlog(slot, last).count : 1;
  return {Slot::none, count, SkipReason::excluded, allowed};
}

[[gnu::always_inline]] Timetable::Decision Timetable::decide(Duration slot, Duration now,
                                                             Duration busy_until) const {
  // A custom trigger knows no bounds, and a step of the wall clock moves them under a rate.
  if (has_bounds()) [[unlikely]] {
    if (const Duration allowed = allowed_from(slot, slot); allowed != slot)
      return exclude(slot, allowed);
  }
  const SkipReason reason = slot < busy_until ? SkipReason::still_running : SkipReason::misfire;
  Duration next = after(slot);
  Backlog due{1, slot};
  const Duration horizon = options_.end_at ? std::min(now, own(*options_.end_at)) : now;
  if (next <= now) [[unlikely]] {
    due = backlog(slot, horizon);
    if (options_.misfire == Misfire::all) {
      if (due.count <= max_catch_up_runs) return {slot, 0, reason, next};
      const Duration oldest_kept = nth_latest(slot, horizon, max_catch_up_runs);
      return {oldest_kept, due.count - max_catch_up_runs, reason, after(oldest_kept)};
    }
    next = after(due.latest);
  }
  if (options_.misfire == Misfire::skip) {
    const Duration grace = due.count == 1 ? lone_slot_grace : latest_slot_grace;
    if (due.latest < busy_until || now - due.latest > grace) {
      return {Slot::none, due.count, reason, next};
    }
  }
  return {due.latest, due.count - 1, reason, next};
}

[[gnu::always_inline]] Duration Timetable::jitter(Duration slot,
                                                  std::uint64_t seed) const noexcept {
  if (options_.jitter == Duration::zero()) [[likely]]
    return {};
  std::uint64_t mixed = seed;
  for (int round = 0; round < 3; ++round) {
    mixed = (mixed ^ (mixed >> 31) ^ static_cast<std::uint64_t>(slot.count())) * 0x9e3779b97f4a7c15;
  }
  return Duration(static_cast<Duration::rep>(mixed >> 1) % options_.jitter.count());
}

}  // namespace mainspring::detail
