// All that Mainspring asks of cctz: a zone's offsets, and the text of an instant.
#include "time/zone_table.hpp"

#include <mainspring/error.hpp>
#include "base/text.hpp"

#include <cctz/time_zone.h>

#include <algorithm>

namespace mainspring {
namespace detail {
namespace {

using Period = ZoneTable::Period;

// Beyond every time that is looked up, yet safe to add an offset to.
constexpr UnixSeconds forever = UnixSeconds{1} << 62;

cctz::time_point<cctz::seconds> to_cctz(UnixSeconds time) {
  return cctz::time_point<cctz::seconds>(cctz::seconds(time));
}

// The first time after `time` with another offset, or `forever`.
UnixSeconds next_change(const cctz::time_zone& zone, UnixSeconds time) {
  const auto offset_at = [&](UnixSeconds when) { return zone.lookup(to_cctz(when)).offset; };
  const int offset = offset_at(time);

  cctz::time_zone::civil_transition transition;
  while (zone.next_transition(to_cctz(time), &transition)) {
    time = std::max(time + 1, transition.from - cctz::civil_second(1970) - offset);
    if (time > last_second) return forever;
    if (offset_at(time) != offset) return time;
  }

  // cctz may list no more transitions although a yearly rule goes on, so look through a year.
  for (int day = 0; day <= 366 && time <= last_second; ++day, time += seconds_per_day) {
    UnixSeconds changed = time + seconds_per_day;
    if (offset_at(changed) == offset) continue;
    while (changed - time > 1) {
      const UnixSeconds middle = time + (changed - time) / 2;
      (offset_at(middle) == offset ? time : changed) = middle;
    }
    return changed;
  }
  return forever;
}

}  // namespace

ZoneTable::ZoneTable(std::string name, std::vector<Period> periods)
    : name_(std::move(name)),
      periods_(std::move(periods)),
      largest_offset_(std::ranges::max(periods_, {}, &Period::offset).offset) {
  std::uint16_t period = 0;
  UnixSeconds time = origin;
  for (std::uint16_t& entry : index_) {
    while (time >= periods_[period].end) ++period;
    entry = period;
    time += UnixSeconds{1} << bucket_bits;
  }
}

std::unique_ptr<ZoneTable> ZoneTable::load(std::string name, const std::string& source) {
  cctz::time_zone zone;
  if (!cctz::load_time_zone(source, &zone)) return nullptr;
  std::vector<Period> periods;
  for (UnixSeconds time = first_second; time != forever; time = periods.back().end) {
    if (periods.size() == UINT16_MAX) return nullptr;
    const int offset = zone.lookup(to_cctz(time)).offset;
    periods.push_back({.begin = periods.empty() ? -forever : time,
                       .end = next_change(zone, time),
                       .offset = offset,
                       .previous_offset = periods.empty() ? offset : periods.back().offset});
  }
  return std::make_unique<ZoneTable>(std::move(name), std::move(periods));
}

std::unique_ptr<ZoneTable> ZoneTable::fixed(std::string name, std::chrono::seconds offset) {
  const auto east = static_cast<std::int32_t>(offset.count());
  return std::make_unique<ZoneTable>(std::move(name),
                                     std::vector<Period>{{-forever, forever, east, east}});
}

}  // namespace detail

std::string Zone::format(TimePoint time) const {
  // RFC 3339 has no seconds in an offset. Dropping them first keeps the instant exact.
  const std::chrono::minutes offset(table_->period_at(detail::to_seconds(time))->offset / 60);
  return cctz::format("%Y-%m-%dT%H:%M:%E*S%Ez", time, cctz::fixed_time_zone(offset));
}

std::string format_instant(TimePoint time) {
  return cctz::format("%Y-%m-%dT%H:%M:%E*SZ", time, cctz::utc_time_zone());
}

TimePoint parse_instant(std::string_view text) {
  const auto error = [&](const std::string& cause) {
    return ParseError(detail::quote(text) + cause, {0, text.size()});
  };
  std::string input(detail::trim(text));
  std::ranges::transform(input, input.begin(), detail::to_upper);
  constexpr std::size_t date_length = 10;
  if (input.size() > date_length && input[date_length] == ' ') input[date_length] = 'T';
  const bool has_nul = input.contains('\0');  // cctz would stop reading there
  for (const char* format : {"%E4Y-%m-%dT%H:%M:%E*S%Ez", "%E4Y-%m-%dT%H:%M%Ez"}) {
    cctz::time_point<cctz::seconds> whole;
    if (has_nul || !cctz::parse(format, input, cctz::utc_time_zone(), &whole)) continue;
    if (std::abs(whole.time_since_epoch().count()) >= detail::last_second) {
      throw error(" is out of range; use a year from 1678 to 2261");
    }
    TimePoint time;
    cctz::parse(format, input, cctz::utc_time_zone(), &time);
    return time;
  }
  throw error(
      " is not an instant; write a real date, a time and an offset, such as "
      "'2027-03-14T07:00:00Z' or '2027-03-14T15:00:00+08:00'");
}

}  // namespace mainspring
