#include "config/calendar_settings.hpp"

#include "base/text.hpp"
#include "time/cron_fields.hpp"

#include <vector>

namespace mainspring::detail {
namespace {

using namespace std::chrono;

// The numbers in `text`, which has `separator` between them; none if it has anything else.
std::vector<int> numbers_in(std::string_view text, char separator) {
  std::vector<int> numbers;
  text = trim(text);
  do {
    const std::string_view digits = take_while(text, is_digit);
    if (digits.empty() || digits.size() > (numbers.empty() ? 4U : 2U)) return {};
    numbers.push_back(to_number(digits, 9999));
  } while (take(text, separator));
  return text.empty() ? numbers : std::vector<int>();
}

month_day to_month_day(int m, int d) {
  return month(static_cast<unsigned>(m)) / day(static_cast<unsigned>(d));
}

year_month_day read_date(std::string_view text) {
  const auto parts = numbers_in(text, '-');
  if (parts.size() != 3 || parts[0] < 1000) {
    throw Error(quote(text) + " is not a date; write '2027-12-24' or '2027-12-24..2027-12-31'");
  }
  return year(parts[0]) / to_month_day(parts[1], parts[2]);
}

month_day read_yearly(std::string_view text) {
  const auto parts = numbers_in(text, '-');
  if (parts.size() != 2 || parts[0] > 12) {
    throw Error(quote(text) + " is not a month and a day; write '12-25'");
  }
  return to_month_day(parts[0], parts[1]);
}

weekday read_weekday(std::string_view text) {
  if (const auto index = find_name(text, weekday_names))
    return weekday(static_cast<unsigned>(*index));
  throw Error(quote(text) + " is not a weekday" + suggest_or_list(text, weekday_names));
}

void exclude_hours(Calendar& calendar, std::string_view range) {
  const auto time_of_day = [&](std::string_view text) {
    auto parts = numbers_in(text, ':');
    if (parts.size() == 2) parts.push_back(0);
    if (parts.size() != 3 || parts[1] > 59 || parts[2] > 59) {
      throw Error(quote(range) + " is not a range of hours; write '22:00-06:00'");
    }
    return hours(parts[0]) + minutes(parts[1]) + seconds(parts[2]);
  };
  const std::size_t dash = range.find('-');
  calendar.exclude_hours(time_of_day(range.substr(0, dash)),
                         time_of_day(dash == std::string_view::npos ? "" : range.substr(dash + 1)));
}

void exclude(Calendar& calendar, std::string_view key, std::string_view item) {
  if (key == "exclude_dates") {
    const std::size_t dots = item.find("..");
    calendar.exclude_dates(
        read_date(item.substr(0, dots)),
        read_date(dots == std::string_view::npos ? item : item.substr(dots + 2)));
  } else if (key == "exclude_yearly") {
    calendar.exclude_yearly(read_yearly(item));
  } else if (key == "exclude_weekdays") {
    calendar.exclude_weekday(read_weekday(item));
  } else {
    exclude_hours(calendar, item);
  }
}

Zone read_zone(std::span<const Setting> settings) {
  const auto zone = std::ranges::find(settings, "zone", &Setting::key);
  if (zone == settings.end() || trim(to_text(zone->value)).empty()) return Zone::local();
  return at_place(zone->where, [&] { return Zone::named(as_string(*zone)); });
}

}  // namespace

Calendar read_calendar(std::span<const Setting> settings) {
  Calendar calendar(read_zone(settings));
  for (const Setting& setting : settings) {
    if (setting.key == "zone") continue;
    at_place(setting.where, [&] {
      for (std::string_view list = as_string(setting); !list.empty();) {
        if (const auto item = trim(take_until(list, ',')); !item.empty())
          exclude(calendar, setting.key, item);
      }
    });
  }
  return calendar;
}

}  // namespace mainspring::detail
