#include "time/cron_search.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace mainspring::detail {
namespace {

// The inner steps return plain integers, which stay in registers.
constexpr int none = std::numeric_limits<int>::max();
constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max() / 4;

// A year's kind is its first weekday, plus 7 if it is a leap year.
struct Year {
  int first_day;
  std::uint16_t kind;
};

// A month's shape is its first weekday, plus 7 for each day past the 28th.
struct Month {
  std::uint16_t days_before;
  std::uint16_t shape;
};

// From before the first TimePoint until after the last.
constexpr int first_year = 1677;
constexpr int last_year = 2262;

constexpr auto year_table = [] {
  using namespace std::chrono;
  std::array<Year, last_year - first_year + 3> table{};
  for (year y(first_year); Year& entry : table) {
    const sys_days first = y / January / 1;
    entry = {static_cast<int>(first.time_since_epoch().count()),
             static_cast<std::uint16_t>(weekday(first).c_encoding() + (y.is_leap() ? 7 : 0))};
    ++y;
  }
  return table;
}();

// By kind of year. The thirteenth month marks the end of the twelfth.
constexpr auto month_table = [] {
  std::array<std::array<Month, 13>, 14> table{};
  for (int kind = 0; auto& months : table) {
    const std::array lengths{31, kind < 7 ? 28 : 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31};
    int before = 0;
    for (std::size_t month = 0; month < months.size(); before += lengths[month++]) {
      months[month] = {static_cast<std::uint16_t>(before),
                       static_cast<std::uint16_t>((kind + before) % 7 + 7 * (lengths[month] - 28))};
    }
    ++kind;
  }
  return table;
}();

constexpr int lowest(Bits bits) { return std::countr_zero(bits); }
constexpr Bits from_bit(Bits bits, unsigned first) { return bits & (~Bits{0} << first); }

// Bit 0 is the first of the month.
std::uint32_t matching_days(const CronFields& fields, int length, int first_weekday) {
  const auto weekday_of = [&](int day) { return (first_weekday + day - 1) % 7; };
  const auto nearest_weekday = [&](int day) {
    if (weekday_of(day) == saturday) return day == 1 ? 3 : day - 1;
    if (weekday_of(day) == 0) return day == length ? day - 2 : day + 1;
    return day;
  };
  const MonthDays& dates = fields.month_days;
  const Weekdays& weekdays = fields.weekdays;
  Bits by_date = 0, by_weekday = 0;
  for (int day = 1; day <= length; ++day) {
    const int to_last = length - day;
    if (has(dates.plain, day) || has(dates.before_last, to_last)) by_date |= bit(day);
    if (has(dates.nearest, day) || has(dates.nearest_before_last, to_last)) {
      by_date |= bit(nearest_weekday(day));
    }
    const Bits this_week = weekdays.plain | weekdays.nth[static_cast<std::size_t>(day - 1) / 7] |
                           (to_last < 7 ? weekdays.last : 0);
    if (has(this_week, weekday_of(day))) by_weekday |= bit(day);
  }
  const Bits days = fields.either_day ? by_date | by_weekday : by_date & by_weekday;
  return static_cast<std::uint32_t>(days >> 1);
}

}  // namespace

CronSearch::CronSearch(const CronFields& fields)
    : seconds_(fields.seconds),
      minutes_(fields.minutes),
      hours_(fields.hours),
      first_time_of_day_(lowest(hours_) * 3600 + lowest(minutes_) * 60 + lowest(seconds_)),
      years_(fields.years) {
  bool whole_months = true;
  for (int shape = 0; std::uint32_t& days : days_) {
    const int length = 28 + shape / 7;
    days = matching_days(fields, length, shape++ % 7);
    whole_months = whole_months && days == bit_range(0, length - 1);
  }
  for (std::size_t kind = 0; kind < months_.size(); ++kind) {
    for (unsigned month = 0; month < 12; ++month) {
      if (has(fields.months >> month, 1) && days_[month_table[kind][month].shape] != 0) {
        months_[kind] |= static_cast<std::uint16_t>(1U << month);
      }
    }
  }
  every_day_ = whole_months && fields.months == bit_range(1, 12) && !years_;
  impossible_ = next_day(0) == none;
}

inline int CronSearch::next_time_of_day(unsigned from) const noexcept {
  const unsigned hour = from / 3600;
  if ((hours_ >> hour & 1) != 0) {
    const unsigned minute = from / 60 - hour * 60;
    const unsigned second = from % 60;
    if (const Bits seconds = seconds_ >> second; seconds != 0 && (minutes_ >> minute & 1) != 0) {
      return static_cast<int>(from) + lowest(seconds);
    }
    if (const Bits minutes = from_bit(minutes_, minute + 1); minutes != 0) {
      return static_cast<int>(hour * 3600) + lowest(minutes) * 60 + lowest(seconds_);
    }
  }
  const Bits hours = from_bit(hours_, hour + 1);
  return hours != 0 ? first_time_of_day_ + (lowest(hours) - lowest(hours_)) * 3600 : none;
}

inline int CronSearch::next_day(int from) const noexcept {
  // 400 years have 146,097 days. Both guesses are right or one too low.
  auto year = static_cast<unsigned>(from - year_table[0].first_day - 2) * 400 / 146'097;
  if (from >= year_table[year + 1].first_day) ++year;
  const auto day_of_year = static_cast<unsigned>(from - year_table[year].first_day);
  const auto& this_year = month_table[year_table[year].kind];
  unsigned month = day_of_year / 32;
  if (day_of_year >= this_year[month + 1].days_before) ++month;

  const auto months_in = [&](unsigned index) -> Bits {
    const std::size_t cron_year = index - unsigned{first_cron_year - first_year};
    const bool wanted = !years_ || (cron_year < years_->size() && (*years_)[cron_year]);
    return wanted ? months_[year_table[index].kind] : 0;
  };
  Bits months = months_in(year);
  if ((months >> month & 1) != 0) {
    const Month now = this_year[month];
    if (const Bits days = days_[now.shape] >> (day_of_year - now.days_before); days != 0) {
      return from + lowest(days);
    }
  }
  for (months = from_bit(months, month + 1); months == 0; months = months_in(year)) {
    if (++year > last_year - first_year) return none;
  }
  const Month found = month_table[year_table[year].kind][static_cast<unsigned>(lowest(months))];
  return year_table[year].first_day + found.days_before + lowest(days_[found.shape]);
}

inline LocalSeconds CronSearch::next_local(LocalSeconds from) const noexcept {
  const int today = day_of(from);
  const int time = next_time_of_day(static_cast<unsigned>(from - today * seconds_per_day));
  int day = time == none ? today + 1 : today;
  if (!every_day_) day = next_day(day);
  if (day == none) return never;
  return day * seconds_per_day + (day == today ? time : first_time_of_day_);
}

// Each matching local time fires once, as soon as the clocks have reached it. That is right after
// the gap if it is skipped, and on the first pass if it is repeated.
inline UnixSeconds CronSearch::next_by_local_time(UnixSeconds after,
                                                  const ZoneTable& zone) const noexcept {
  const ZoneTable::Period* period = zone.period_at(after);
  const LocalSeconds unreached =
      std::max(after + period->offset + 1, period->begin + period->previous_offset);
  const LocalSeconds local = next_local(unreached);
  if (local == never) return never;
  if (local - period->offset >= period->end) period = zone.period_reaching(local);
  return std::max(local - period->offset, period->begin);
}

// It fires whenever the clocks show a matching time: never if that is skipped, twice if repeated.
inline UnixSeconds CronSearch::next_by_elapsed_time(UnixSeconds after,
                                                    const ZoneTable& zone) const noexcept {
  const ZoneTable::Period* period = zone.period_at(after + 1);
  for (LocalSeconds from = after + 1 + period->offset;; from = period->begin + period->offset) {
    const LocalSeconds local = next_local(from);
    if (local - period->offset < period->end && local != never) return local - period->offset;
    if (period->end > last_second) return never;
    ++period;
    const bool clocks_go_back_before_from = period->begin + period->offset < from;
    if (clocks_go_back_before_from) continue;
    if (local == never) return never;
    period = std::max(period, zone.period_reaching(local));
    if (local - period->offset >= period->begin) return local - period->offset;
  }
}

std::optional<TimePoint> CronSearch::next(TimePoint after, const ZoneTable& zone) const noexcept {
  const UnixSeconds time = hours_ == every_hour ? next_by_elapsed_time(to_seconds(after), zone)
                                                : next_by_local_time(to_seconds(after), zone);
  if (time > last_second) return std::nullopt;
  return to_time_point(time);
}

}  // namespace mainspring::detail
