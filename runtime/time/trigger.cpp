#include <mainspring/trigger.hpp>

#include "base/text.hpp"
#include "time/duration.hpp"

#include <format>

namespace mainspring {
namespace {

using detail::describe_duration;
using Slot = std::optional<TimePoint>;

template <class... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Match(Cases...) -> Match<Cases...>;

Slot later(TimePoint time, Duration delay) {
  return time <= TimePoint::max() - delay ? Slot(time + delay) : std::nullopt;
}

// Bare if C++ has such a literal, and otherwise as a string.
std::string argument(std::string_view key, Duration value) {
  const std::string text = format_duration(value);
  std::string_view unit = text;
  detail::take_while(unit, detail::is_digit);
  const bool literal = unit != "d" && std::ranges::all_of(unit, detail::is_letter);
  return std::format("{0} = {1}{2}{1}", key, literal ? "" : "\"", text);
}

std::string delay_argument(Duration delay) {
  return delay == Duration::zero() ? "" : ", " + argument("initial_delay", delay);
}

std::string cron_arguments(const Trigger::Cron& rule) {
  std::string expression(detail::trim(rule.expression.text()));
  std::ranges::replace_if(expression, [](char c) { return c < ' '; }, ' ');
  std::string text = std::format(R"(cron = "{}", zone = "{}")", expression, rule.zone.name());
  if (rule.expression.dialect() != Dialect::automatic) {
    text += std::format(R"(, dialect = "{}")", to_string(rule.expression.dialect()));
  }
  return text;
}

std::string describe_period(Duration period) {
  const std::string words = describe_duration(period);
  const bool one_unit = words.starts_with("1 ") && words.find(' ', 2) == std::string::npos;
  return "every " + words.substr(one_unit ? 2 : 0);
}

std::string describe_start(Duration delay) {
  return delay == Duration::zero() ? "" : ", starting after " + describe_duration(delay);
}

}  // namespace

Trigger::Trigger() noexcept = default;
Trigger::Trigger(const Trigger& other) = default;
Trigger::Trigger(Trigger&& other) noexcept = default;
Trigger& Trigger::operator=(const Trigger& other) = default;
Trigger& Trigger::operator=(Trigger&& other) noexcept = default;
Trigger::~Trigger() = default;
void Trigger::swap(Trigger& other) noexcept { rule_.swap(other.rule_); }

Trigger Trigger::custom(Function next) {
  return Trigger(Custom{std::make_shared<const Function>(std::move(next))});
}

Trigger::Trigger(Rule rule) : rule_(std::move(rule)) {
  std::visit(Match{
                 [](const Never&) {},
                 [](const Once& r) { detail::require_not_negative("initial_delay", r.delay); },
                 [](const FixedRate& r) {
                   detail::require_positive("fixed_rate", r.period);
                   detail::require_not_negative("initial_delay", r.initial_delay);
                 },
                 [](const FixedDelay& r) {
                   detail::require_positive("fixed_delay", r.delay);
                   detail::require_not_negative("initial_delay", r.initial_delay);
                 },
                 [](const Cron&) {},
                 [](const Custom& r) {
                   if (!r.next || !*r.next) throw Error("a custom trigger needs a function");
                 },
             },
             rule_);
}

Slot Trigger::next(const TriggerContext& context) const {
  const TimePoint now = context.now;
  const std::optional<RunTimes>& last = context.last;
  return std::visit(
      Match{
          [&](const Never&) { return Slot(); },
          [&](const Once& r) { return last ? Slot() : later(now, r.delay); },
          [&](const FixedRate& r) {
            return last ? later(last->scheduled, r.period) : later(now, r.initial_delay);
          },
          [&](const FixedDelay& r) {
            return last ? later(last->finished, r.delay) : later(now, r.initial_delay);
          },
          [&](const Cron& r) {
            return r.expression.next(last ? std::max(now, last->scheduled) : now, r.zone);
          },
          [&](const Custom& r) { return (*r.next)(context); },
      },
      rule_);
}

std::string Trigger::text() const {
  return std::visit(Match{
                        [](const Never&) { return std::string(R"(cron = "-")"); },
                        [](const Once& r) { return argument("initial_delay", r.delay); },
                        [](const FixedRate& r) {
                          return argument("fixed_rate", r.period) + delay_argument(r.initial_delay);
                        },
                        [](const FixedDelay& r) {
                          return argument("fixed_delay", r.delay) + delay_argument(r.initial_delay);
                        },
                        [](const Cron& r) { return cron_arguments(r); },
                        [](const Custom&) { return std::string("custom"); },
                    },
                    rule_);
}

std::string Trigger::describe() const {
  return std::visit(
      Match{
          [](const Never&) { return std::string("never"); },
          [](const Once& r) {
            return r.delay == Duration::zero() ? "once, at the start"
                                               : "once, after " + describe_duration(r.delay);
          },
          [](const FixedRate& r) {
            return describe_period(r.period) + describe_start(r.initial_delay);
          },
          [](const FixedDelay& r) {
            return describe_duration(r.delay) + " after each run ends" +
                   describe_start(r.initial_delay);
          },
          [](const Cron& r) { return r.expression.describe() + " (" + r.zone.name() + ")"; },
          [](const Custom&) { return std::string("when its custom trigger says"); },
      },
      rule_);
}

Trigger cron(std::string_view text, std::string_view zone, Dialect dialect) {
  const std::optional<Zone> named =
      detail::trim(zone).empty() ? std::nullopt : std::optional(Zone::named(zone));
  if (detail::trim(text) == "-") return {};
  const CronExpression expression = CronExpression::parse(text, dialect);
  return Trigger(Trigger::Cron{expression, named ? *named : Zone::local()});
}

Trigger fixed_rate(Duration period, Duration initial_delay) {
  return Trigger(Trigger::FixedRate{period, initial_delay});
}

Trigger fixed_delay(Duration delay, Duration initial_delay) {
  return Trigger(Trigger::FixedDelay{delay, initial_delay});
}

Trigger once(Duration delay) { return Trigger(Trigger::Once{delay}); }

}  // namespace mainspring
