// Puts what an expression means into words, so two spellings of one schedule read alike.
#include "base/text.hpp"
#include "time/cron_fields.hpp"

#include <format>
#include <vector>

namespace mainspring::detail {
namespace {

using Numbers = std::vector<int>;
using Phrases = std::vector<std::string>;

constexpr std::size_t most_listed_times = 6;
constexpr std::size_t most_listed_windows = 4;

Numbers members(Bits bits) {
  Numbers numbers;
  for (int n = 0; n < 64; ++n) {
    if (has(bits, n)) numbers.push_back(n);
  }
  return numbers;
}

// The distance between neighbours if it is always the same, or else 0.
int stride(const Numbers& numbers) {
  if (numbers.size() < 2) return 0;
  const int step = numbers[1] - numbers[0];
  const auto differs = [&](int a, int b) { return b - a != step; };
  return std::ranges::adjacent_find(numbers, differs) == numbers.end() ? step : 0;
}

// The stride, if it starts at 0 and also holds from one cycle into the next, or else 0.
int period(const Numbers& numbers, int cycle) {
  const int step = stride(numbers);
  return numbers.front() == 0 && numbers.back() + step == cycle ? step : 0;
}

std::vector<std::pair<int, int>> runs(const Numbers& numbers) {
  std::vector<std::pair<int, int>> result;
  for (const int n : numbers) {
    if (result.empty() || result.back().second + 1 != n) result.emplace_back(n, n);
    result.back().second = n;
  }
  return result;
}

// "1", "5 to 9"; a long even series is shortened to "0, 7, 14, ..., 56".
template <class Name>
Phrases name_all(const Numbers& numbers, Name name) {
  if (numbers.size() > most_listed_times && stride(numbers) > 1) {
    return {std::format("{}, {}, {}, ..., {}", name(numbers[0]), name(numbers[1]), name(numbers[2]),
                        name(numbers.back()))};
  }
  Phrases phrases;
  for (const auto& [first, last] : runs(numbers)) {
    if (last - first >= 2) {
      phrases.push_back(std::format("{} to {}", name(first), name(last)));
    } else {
      for (int n = first; n <= last; ++n) phrases.emplace_back(name(n));
    }
  }
  return phrases;
}

std::string numeral(int n) { return std::to_string(n); }

std::string ordinal(int n) {
  constexpr std::array suffixes{"th", "st", "nd", "rd"};
  const int suffix = n % 10 > 3 || n / 10 == 1 ? 0 : n % 10;
  return numeral(n) + suffixes[static_cast<std::size_t>(suffix)];
}

std::string_view weekday_name(int day) { return weekday_names[static_cast<std::size_t>(day % 7)]; }
std::string_view month_name(int month) { return month_names[static_cast<std::size_t>(month - 1)]; }

// "minute 5", "minutes 5 and 35".
std::string counted(std::string_view unit, const Numbers& numbers) {
  return std::format("{}{} {}", unit, numbers.size() == 1 ? "" : "s",
                     join_words(name_all(numbers, numeral)));
}

std::string every(int count, std::string_view unit) {
  return count == 1 ? std::format("every {}", unit) : std::format("every {} {}s", count, unit);
}

class TimeOfDay {
 public:
  explicit TimeOfDay(const CronFields& fields)
      : seconds_(members(fields.seconds)),
        minutes_(members(fields.minutes)),
        hours_(members(fields.hours)) {}

  [[nodiscard]] bool few() const {
    return seconds_.size() * minutes_.size() * hours_.size() <= most_listed_times;
  }

  [[nodiscard]] std::string describe() const {
    if (few()) return "at " + join_words(each_time());
    const bool hourly = seconds_.size() == 1 && minutes_.size() == 1;
    const bool on_the_hour = hourly && seconds_[0] == 0 && minutes_[0] == 0;
    if (const int step = period(hours_, 24); step != 0 && on_the_hour) return every(step, "hour");
    const bool all_day = hours_.size() == 24;
    if (const int step = stride(hours_); step != 0 && hourly && !all_day) {
      return every(step, "hour") + " " + window(hours_.front(), hours_.back());
    }

    const bool steady = period(minutes_, 60) == 1 || (period(minutes_, 60) != 0 && on_the_minute());
    if (all_day) return within_hour() + (steady ? "" : " of every hour");
    if (runs(hours_).size() > most_listed_windows) {
      return within_hour() + (steady ? " during " : " of ") + counted("hour", hours_);
    }
    Phrases windows;
    for (const auto& [first, last] : runs(hours_)) windows.push_back(window(first, last));
    return within_hour() + (steady ? " " : " of every hour ") + join_words(windows);
  }

 private:
  [[nodiscard]] bool on_the_minute() const { return seconds_ == Numbers{0}; }

  [[nodiscard]] std::string clock(int hour, int minute, int second) const {
    return std::format("{:02}:{:02}", hour, minute) +
           (on_the_minute() ? "" : std::format(":{:02}", second));
  }

  [[nodiscard]] Phrases each_time() const {
    Phrases times;
    for (const int hour : hours_) {
      for (const int minute : minutes_) {
        for (const int second : seconds_) times.push_back(clock(hour, minute, second));
      }
    }
    return times;
  }

  [[nodiscard]] std::string window(int first_hour, int last_hour) const {
    const std::string first = clock(first_hour, minutes_.front(), seconds_.front());
    const std::string last = clock(last_hour, minutes_.back(), seconds_.back());
    return first == last ? "at " + first : "from " + first + " to " + last;
  }

  [[nodiscard]] std::string within_hour() const {
    const int minute_period = period(minutes_, 60);
    if (on_the_minute()) {
      return minute_period != 0 ? every(minute_period, "minute")
                                : "at " + counted("minute", minutes_);
    }
    if (const int step = period(seconds_, 60); step != 0) {
      return every(step, "second") +
             (minute_period == 1 ? "" : " during " + counted("minute", minutes_));
    }
    return "at " + counted("second", seconds_) + " of " +
           (minute_period == 1 ? "every minute" : counted("minute", minutes_));
  }

  Numbers seconds_, minutes_, hours_;
};

std::string from_last(int days) {
  return days == 0 ? "the last day" : "the " + ordinal(days + 1) + "-to-last day";
}

std::string describe_dates(const MonthDays& days, const std::string& months) {
  Phrases phrases = name_all(members(days.plain), ordinal);
  if (!phrases.empty()) phrases[0].insert(0, "the ");
  for (const int n : members(days.nearest))
    phrases.push_back("the weekday nearest the " + ordinal(n));
  for (const int n : members(days.before_last)) phrases.push_back(from_last(n));
  for (const int n : members(days.nearest_before_last)) {
    phrases.push_back(n == 0 ? "the last weekday" : "the weekday nearest " + from_last(n));
  }
  return join_words(phrases) + " of " + months;
}

bool counts_weeks(const Weekdays& days) { return days != Weekdays{.plain = days.plain}; }

std::string describe_weekdays(const Weekdays& days, const std::string& months,
                              std::string_view conjunction) {
  constexpr std::array places{"first", "second", "third", "fourth", "fifth", "last"};
  // The week starts on Monday, unless Sunday begins a run.
  const bool sunday_last = has(days.plain, 0) && (!has(days.plain, 1) || has(days.plain, saturday));
  Phrases phrases =
      name_all(members(sunday_last ? days.plain - bit(0) + bit(7) : days.plain), weekday_name);
  for (std::size_t week = 0; week < places.size(); ++week) {
    for (const int day : members(week < days.nth.size() ? days.nth[week] : days.last)) {
      phrases.push_back(std::format("the {} {}", places[week], weekday_name(day)));
    }
  }
  return join_words(phrases, conjunction) + (counts_weeks(days) ? " of " + months : "");
}

bool is_every_day(const CronFields& fields) {
  return fields.either_day ? fields.month_days.all() || fields.weekdays.all()
                           : fields.month_days.all() && fields.weekdays.all();
}

std::string describe_years(const Years& years) {
  Numbers numbers;
  for (std::size_t i = 0; i < years.size(); ++i) {
    if (years[i]) numbers.push_back(first_cron_year + static_cast<int>(i));
  }
  if (const int step = stride(numbers);
      numbers.size() > 2 && numbers.back() + step > last_cron_year && step != 0) {
    return std::format("{} from {}", every(step, "year"), numbers.front());
  }
  return "in " + join_words(name_all(numbers, numeral));
}

}  // namespace

std::string describe_cron_days(const CronFields& fields) {
  const bool all_months = fields.months == bit_range(1, 12);
  const std::string months =
      all_months ? "the month" : join_words(name_all(members(fields.months), month_name));
  const std::string in_months = all_months ? "" : " in " + months;
  if (is_every_day(fields)) return all_months ? "" : "every day" + in_months;

  std::string on_weekdays =
      "on " + describe_weekdays(fields.weekdays, months, "and") +
      (counts_weeks(fields.weekdays) && fields.weekdays.plain == 0 ? "" : in_months);
  if (fields.month_days.all()) return on_weekdays;
  std::string on_dates = "on " + describe_dates(fields.month_days, months);
  if (fields.weekdays.all()) return on_dates;
  if (fields.either_day) return on_dates + " and " + on_weekdays;
  return on_dates + " if it falls on " + describe_weekdays(fields.weekdays, "the month", "or");
}

std::string describe_cron(const CronFields& fields) {
  const TimeOfDay times(fields);
  std::string text = times.describe();
  if (const std::string days = describe_cron_days(fields); !days.empty()) {
    text += " " + days;
  } else if (times.few()) {
    text += " every day";
  }
  if (fields.years && !fields.years->all()) text += ", " + describe_years(*fields.years);
  return text;
}

}  // namespace mainspring::detail
