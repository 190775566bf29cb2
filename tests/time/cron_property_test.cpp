// Compares the bit-set search with one that asks cctz about every minute.
#include <mainspring/cron.hpp>

#include <cctz/time_zone.h>
#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <functional>
#include <sstream>

using namespace mainspring;
using namespace std::chrono_literals;

namespace {

using Instant = cctz::time_point<cctz::seconds>;

int pick(int first, int last) { return *rc::gen::resize(100, rc::gen::inRange(first, last + 1)); }

// A field's text, and what it means, stated without the parser.
template <class T>
struct Field {
  std::string text;
  std::function<bool(T)> matches;
};

Field<int> any_numbers(int min, int max) {
  const int a = pick(min, max), b = pick(min, max), step = pick(1, std::min(max, 9));
  const int cycle = max - min + 1;
  const std::string first = std::to_string(a), second = std::to_string(b);
  const std::string by = "/" + std::to_string(step);
  switch (pick(0, 4)) {
    case 0:
      return {first + "," + second, [=](int n) { return n == a || n == b; }};
    case 1:
      return {first + by, [=](int n) { return n >= a && (n - a) % step == 0; }};
    case 2:
      return {first + "-" + second + by, [=](int n) {
                const int distance = (n - a + cycle) % cycle;
                return distance <= (b - a + cycle) % cycle && distance % step == 0;
              }};
    default:
      return {"*", [](int) { return true; }};
  }
}

int quartz_weekday(cctz::civil_day day) {
  return (static_cast<int>(cctz::get_weekday(day)) + 1) % 7 + 1;
}

bool is_nearest_weekday(cctz::civil_day day, int date) {
  const cctz::civil_day target(day.year(), day.month(), date);
  if (target.month() != day.month()) return false;
  for (const int distance : {0, -1, 1, -2, 2}) {
    const cctz::civil_day near = target + distance;
    const bool weekend = quartz_weekday(near) == 1 || quartz_weekday(near) == 7;
    if (!weekend && near.month() == target.month()) return near == day;
  }
  return false;
}

// The day-of-month, month and day-of-week fields together.
Field<cctz::civil_day> any_days() {
  using Day = cctz::civil_day;
  const Field<int> months = any_numbers(1, 12), dates = any_numbers(1, 31);
  const Field<int> weekdays = any_numbers(1, 7);
  const int date = pick(1, 31), weekday = pick(1, 7), nth = pick(1, 5);
  const auto with = [&](const std::string& left, const std::string& right,
                        const std::function<bool(Day)>& rule) {
    return Field<Day>{left + " " + months.text + " " + right,
                      [=](Day day) { return months.matches(day.month()) && rule(day); }};
  };
  switch (pick(0, 7)) {
    case 0:
      return with(dates.text, "?", [=](Day d) { return dates.matches(d.day()); });
    case 1:
      return with("?", weekdays.text, [=](Day d) { return weekdays.matches(quartz_weekday(d)); });
    case 2:
      return with("L-" + std::to_string(date - 1), "?",
                  [=](Day d) { return Day(d.year(), d.month() + 1, 1) - d == date; });
    case 3:
      return with(std::to_string(date) + "W", "?",
                  [=](Day d) { return is_nearest_weekday(d, date); });
    case 4:
      return with("?", std::to_string(weekday) + "#" + std::to_string(nth),
                  [=](Day d) { return quartz_weekday(d) == weekday && (d.day() + 6) / 7 == nth; });
    case 5:
      return with("?", std::to_string(weekday) + "L", [=](Day d) {
        return quartz_weekday(d) == weekday && (d + 7).month() != d.month();
      });
    default:
      return {"* * ?", [](Day) { return true; }};
  }
}

struct Schedule {
  Field<int> seconds = any_numbers(0, 59), minutes = any_numbers(0, 59), hours = any_numbers(0, 23);
  Field<cctz::civil_day> days = any_days();

  [[nodiscard]] bool matches(cctz::civil_minute time) const {
    return minutes.matches(time.minute()) && hours.matches(time.hour()) &&
           days.matches(cctz::civil_day(time));
  }

  // Every offset since 1980 is whole minutes, so the search can step by minutes.
  [[nodiscard]] std::optional<Instant> next(Instant after, Instant limit,
                                            const cctz::time_zone& zone) const {
    bool elapsed = true;
    for (int hour = 0; hour < 24; ++hour) elapsed = elapsed && hours.matches(hour);
    const auto local = [&](Instant time) { return cctz::civil_minute(zone.lookup(time).cs); };

    Instant time = std::chrono::floor<std::chrono::minutes>(after) - 3h;
    for (cctz::civil_minute reached = local(time); time <= limit; time += 1min) {
      const cctz::civil_minute now = local(time);
      const bool first_pass = now > reached;
      while (reached < now) {
        const bool skipped = ++reached < now;
        if (skipped && !elapsed && time > after && matches(reached)) return time;
      }
      if ((elapsed || first_pass) && matches(now)) {
        for (int second = 0; second < 60; ++second) {
          if (seconds.matches(second) && time + second * 1s > after) return time + second * 1s;
        }
      }
      // Pass over the middle of a day that does not match.
      if (now.hour() == 3 && !days.matches(cctz::civil_day(now))) {
        if (local(time + 19h) - now == 19L * 60) time += 19h, reached += 19L * 60;
      }
    }
    return std::nullopt;
  }
};

void agrees_with_brute_force() {
  const std::string name = *rc::gen::element<std::string>(
      "UTC", "America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "America/Sao_Paulo",
      "America/Havana", "Pacific/Apia", "Antarctica/Troll", "Africa/Casablanca", "Asia/Kathmandu");
  cctz::time_zone zone;
  RC_ASSERT(cctz::load_time_zone(name, &zone));

  Instant after = Instant(24h * pick(3660, 100'000) + 1s * pick(0, 86'399));
  if (cctz::time_zone::civil_transition change;
      pick(0, 3) > 0 && zone.next_transition(after, &change)) {
    after = zone.lookup(change.to).trans + 1s * pick(-7200, 7200);
  }
  const Schedule schedule;
  const std::string text = schedule.seconds.text + " " + schedule.minutes.text + " " +
                           schedule.hours.text + " " + schedule.days.text;
  RC_LOG() << text << " in " << name << " after " << format_instant(after);

  const auto expression = CronExpression::parse(text, Dialect::quartz);
  const Instant limit = after + 24h * 70;
  const auto wanted = schedule.next(after, limit, zone);
  const auto found = expression.next(after, Zone::named(name));
  if (wanted) {
    RC_ASSERT(format_instant(found.value()) == format_instant(*wanted));
  } else {
    RC_ASSERT(found.value_or(mainspring::TimePoint::max()) > limit);
  }
}

}  // namespace

TEST_CASE("the next firing agrees with a brute-force search") {
  rc::detail::TestParams parameters;
  parameters.seed = 20270314;
  parameters.maxSuccess = 1000;
  const auto result =
      rc::detail::checkTestable(&agrees_with_brute_force, rc::detail::TestMetadata{}, parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  CHECK_MESSAGE(result.is<rc::detail::SuccessResult>(), report.str());
}
