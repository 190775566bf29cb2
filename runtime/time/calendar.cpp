#include <mainspring/calendar.hpp>

#include <mainspring/error.hpp>
#include "time/zone_table.hpp"

#include <algorithm>
#include <format>

namespace mainspring {
namespace {

using namespace std::chrono;
using detail::LocalSeconds;
using detail::seconds_per_day;
using detail::ZoneTable;

constexpr std::uint8_t all_weekdays = 0x7F;

std::string to_text(year_month_day date) {
  return std::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

LocalSeconds start_of(year_month_day date) {
  if (!date.ok()) throw Error("the date " + to_text(date) + " does not exist");
  return sys_days(date).time_since_epoch().count() * seconds_per_day;
}

}  // namespace

Calendar& Calendar::exclude_date(year_month_day date) { return exclude_dates(date, date); }

Calendar& Calendar::exclude_dates(year_month_day first, year_month_day last) {
  const Span span{start_of(first), start_of(last) + seconds_per_day};
  if (last < first) {
    throw Error("the last date, " + to_text(last) + ", is before the first, " + to_text(first));
  }
  add(dates_, span);
  return *this;
}

Calendar& Calendar::exclude_yearly(month_day date) {
  if (!date.ok()) {
    throw Error(std::format("no year has a day {} in month {}", unsigned{date.day()},
                            unsigned{date.month()}));
  }
  yearly_[unsigned{date.month()} - 1] |= 1U << unsigned{date.day()};
  return *this;
}

Calendar& Calendar::exclude_weekday(weekday day) {
  if (!day.ok()) throw Error(std::format("there is no weekday {}", day.c_encoding()));
  weekdays_ |= static_cast<std::uint8_t>(1U << day.c_encoding());
  return *this;
}

Calendar& Calendar::exclude_hours(seconds from, seconds to) {
  if (from < 0h || from >= 24h || to < 0h || to > 24h) {
    throw Error("excluded hours must lie between 00:00 and 24:00");
  }
  if (from == to) {
    throw Error("excluded hours begin and end at the same time; a whole day is 00:00 to 24:00");
  }
  add(hours_, {from.count(), from < to ? to.count() : seconds_per_day});
  if (to < from && to > 0h) add(hours_, {0, to.count()});
  return *this;
}

void Calendar::add(std::vector<Span>& spans, Span span) {
  const auto first = std::ranges::lower_bound(spans, span.begin, {}, &Span::end);
  const auto last = std::ranges::upper_bound(spans, span.end, {}, &Span::begin);
  if (first != last) {
    span = {std::min(span.begin, first->begin), std::max(span.end, std::prev(last)->end)};
  }
  spans.insert(spans.erase(first, last), span);
}

// The end of one exclusion that covers `local`, or `local` if none does.
LocalSeconds Calendar::skip_exclusion(LocalSeconds local) const noexcept {
  const auto skip = [](const std::vector<Span>& spans, std::int64_t time) {
    const auto span = std::ranges::upper_bound(spans, time, {}, &Span::end);
    return span != spans.end() && span->begin <= time ? span->end : time;
  };
  if (const LocalSeconds end = skip(dates_, local); end != local) return end;

  const sys_days today{days(detail::day_of(local))};
  const year_month_day date(today);
  const LocalSeconds midnight = today.time_since_epoch().count() * seconds_per_day;
  if ((weekdays_ >> weekday(today).c_encoding() & 1) != 0 ||
      (yearly_[unsigned{date.month()} - 1] >> unsigned{date.day()} & 1) != 0) {
    return midnight + seconds_per_day;
  }
  return midnight + skip(hours_, local - midnight);
}

bool Calendar::excludes(TimePoint time) const noexcept {
  const detail::UnixSeconds second = detail::to_seconds(time);
  const LocalSeconds local = second + ZoneTable::of(zone_).period_at(second)->offset;
  return skip_exclusion(local) != local;
}

std::optional<TimePoint> Calendar::next_included(TimePoint time) const noexcept {
  if (weekdays_ == all_weekdays || (!hours_.empty() && hours_[0] == Span{0, seconds_per_day})) {
    return std::nullopt;
  }
  const detail::UnixSeconds start = detail::to_seconds(time);
  for (detail::UnixSeconds second = start; second <= detail::last_second;) {
    const ZoneTable::Period& period = *ZoneTable::of(zone_).period_at(second);
    const detail::UnixSeconds end = skip_exclusion(second + period.offset) - period.offset;
    if (end == second) return second == start ? time : detail::to_time_point(second);
    // Where the clocks change they may jump out of the exclusion.
    second = std::min(end, period.end);
  }
  return std::nullopt;
}

}  // namespace mainspring
