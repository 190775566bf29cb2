#include "store/records.hpp"

namespace mainspring::detail::store {

StoredTrigger StoredTrigger::of(const Trigger& trigger) {
  const Trigger::Rule& rule = trigger.rule();
  if (const auto* once = std::get_if<Trigger::Once>(&rule)) return {Kind::once, {}, once->delay};
  if (const auto* rate = std::get_if<Trigger::FixedRate>(&rule)) {
    return {Kind::fixed_rate, rate->period, rate->initial_delay};
  }
  if (const auto* delay = std::get_if<Trigger::FixedDelay>(&rule)) {
    return {Kind::fixed_delay, delay->delay, delay->initial_delay};
  }
  if (const auto* timed = std::get_if<Trigger::Cron>(&rule)) {
    return {.kind = Kind::cron,
            .cron = timed->expression.text(),
            .zone = timed->zone.name(),
            .dialect = timed->expression.dialect()};
  }
  return {std::holds_alternative<Trigger::Custom>(rule) ? Kind::custom : Kind::none};
}

Trigger StoredTrigger::load() const {
  switch (kind) {
    case Kind::once:
      return once(initial_delay);
    case Kind::fixed_rate:
      return fixed_rate(period, initial_delay);
    case Kind::fixed_delay:
      return fixed_delay(period, initial_delay);
    case Kind::cron:
      return mainspring::cron(cron, zone, dialect);
    case Kind::custom:
      return [](const TriggerContext&) { return std::optional<TimePoint>(); };
    default:
      return {};
  }
}

}  // namespace mainspring::detail::store
