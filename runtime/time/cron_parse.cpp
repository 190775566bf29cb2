#include "base/suggest.hpp"
#include "base/text.hpp"
#include "time/cron_fields.hpp"

#include <format>
#include <span>
#include <vector>

namespace mainspring::detail {
namespace {

constexpr std::size_t longest_expression = 4096;
constexpr int huge = 100'000;

struct Field {
  std::string_view name;
  int min, max;
  std::span<const std::string_view> names{};
};

constexpr Field second_field{"second", 0, 59};
constexpr Field minute_field{"minute", 0, 59};
constexpr Field hour_field{"hour", 0, 23};
constexpr Field day_field{"day of month", 1, 31};
constexpr Field month_field{"month", 1, 12, month_names};
constexpr Field weekday_field{"day of week", 0, 7, weekday_names};
constexpr Field quartz_weekday_field{"day of week", 1, 7, weekday_names};
constexpr Field year_field{"year", first_cron_year, last_cron_year};

constexpr std::array<std::string_view, 7> macro_names{"@yearly", "@annually", "@monthly", "@weekly",
                                                      "@daily",  "@midnight", "@hourly"};
constexpr std::array<std::string_view, 7> macro_meanings{
    "0 0 1 1 *", "0 0 1 1 *", "0 0 1 * *", "0 0 * * 0", "0 0 * * *", "0 0 * * *", "0 * * * *"};

using Words = std::vector<std::string_view>;

Words split_fields(std::string_view text) {
  Words fields;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    fields.push_back(take_while(text, [](char c) { return !spaces.contains(c); }));
  }
  return fields;
}

// `part` points into `text`.
[[noreturn]] void refuse(std::string_view text, std::string_view part, std::string_view cause) {
  throw ParseError(std::format("cron {}: {}", quote(trim(text)), cause),
                   {static_cast<std::size_t>(part.data() - text.data()), part.size()});
}

bool ends_in(std::string_view item, char letter) {
  return !item.empty() && to_upper(item.back()) == letter;
}

// Reads the fields by one dialect's rules. `automatic` is Quartz's numbers without its demands on
// the day fields.
class Reader {
 public:
  Reader(std::string_view text, Dialect dialect) : text_(text), dialect_(dialect) {}

  CronFields read(const Words& words) {
    CronFields fields;
    auto word = words.begin();
    fields.seconds = dialect_ == Dialect::crontab ? bit(0) : read_plain(*word++, second_field);
    fields.minutes = read_plain(*word++, minute_field);
    fields.hours = read_plain(*word++, hour_field);
    const std::string_view days = *word++;
    fields.month_days = read_month_days(days);
    fields.months = read_plain(*word++, month_field);
    const std::string_view weekdays = *word++;
    fields.weekdays = read_weekdays(weekdays);
    if (word != words.end() && *word != "*") fields.years = read_years(*word);

    if (dialect_ == Dialect::quartz && (days == "?") == (weekdays == "?")) {
      fail(weekdays, "Quartz needs '?' in exactly one of day of month and day of week");
    }
    const auto open = [](std::string_view field) { return field[0] == '*' || field[0] == '?'; };
    fields.either_day = dialect_ == Dialect::crontab && !open(days) && !open(weekdays);
    return fields;
  }

 private:
  [[noreturn]] void fail(std::string_view part, std::string_view cause) const {
    refuse(text_, part, cause);
  }

  [[nodiscard]] bool sunday_is_one() const {
    return dialect_ == Dialect::quartz || dialect_ == Dialect::automatic;
  }

  [[nodiscard]] Words items(std::string_view list) const {
    Words result;
    std::string_view rest = list;
    do {
      result.push_back(take_while(rest, [](char c) { return c != ','; }));
      if (result.back().empty()) fail(list, "a list has an empty item; put no space after a comma");
    } while (take(rest, ','));
    return result;
  }

  [[nodiscard]] int number(std::string_view word, std::string_view item, const Field& field) const {
    if (word.empty()) fail(item, std::format("{} is missing a number", quote(item)));
    const int value = std::ranges::all_of(word, is_digit) ? to_number(word, huge) : -1;
    if (value >= field.min && value <= field.max) return value;
    std::string cause = std::format("{} must be from {} to {}", field.name, field.min, field.max);
    if (!field.names.empty()) {
      cause += &field == &month_field ? " or JAN to DEC" : " or SUN to SAT";
    }
    cause += ", not " + quote(word);
    if (word == "?") {
      cause += "; '?' stands alone, and only in the two day fields";
    } else if (word.size() <= 3 && ends_in(word, 'C') && (word.size() == 1 || is_digit(word[0]))) {
      cause += "; for Quartz's 'C', use the job's 'calendar' option";
    } else {
      cause += did_you_mean(word, field.names);
    }
    fail(word, cause);
  }

  [[nodiscard]] int value(std::string_view word, std::string_view item, const Field& field) const {
    const auto index = find_name(word, field.names);
    if (!index) return number(word, item, field);
    const bool springs_sunday =
        dialect_ == Dialect::spring && &field == &weekday_field && index == 0;
    return springs_sunday ? 7 : field.min + *index;
  }

  [[nodiscard]] int read_step(std::string_view word, std::string_view item, int max) const {
    return number(word, item, {"a step", 1, dialect_ == Dialect::quartz ? max : huge - 1});
  }

  // Calls `add` with each value of `*`, `a` or `a-b`, with or without `/step`.
  template <class Add>
  void expand(std::string_view item, const Field& field, Add add) const {
    const std::size_t slash = item.find('/');
    const std::string_view range = item.substr(0, slash);
    const std::size_t dash = range.find('-');
    const bool two_sundays = &field == &weekday_field;
    const bool spring = dialect_ == Dialect::spring;

    // An open range of weekdays runs from Monday in Spring, and from Sunday in crontab.
    int first = two_sundays && spring ? 1 : field.min;
    int last = two_sundays && !spring ? saturday : field.max;
    if (dash != std::string_view::npos) {
      first = value(range.substr(0, dash), item, field);
      last = value(range.substr(dash + 1), item, field);
      if (two_sundays && first == 7 && last != 7) first = 0;
    } else if (range != "*") {
      first = value(range, item, field);
      if (two_sundays && !spring) first %= 7;
      if (slash == std::string_view::npos) last = first;
    }
    const int step =
        slash == std::string_view::npos ? 1 : read_step(item.substr(slash + 1), item, field.max);

    const int cycle = two_sundays ? 7 : field.max - field.min + 1;
    if (last < first) {
      if (&field == &year_field) fail(range, "the years " + quote(range) + " run backwards");
      if (spring) {
        fail(range,
             std::format("a range cannot wrap round in Spring's dialect; write '{}-{},{}-{}'",
                         first, field.max, field.min, last));
      }
      last += cycle;
    }
    for (int n = first; n <= last; n += step) add(field.min + (n - field.min) % cycle);
  }

  [[nodiscard]] Bits read_plain(std::string_view list, const Field& field) const {
    Bits bits = 0;
    for (const auto item : items(list)) expand(item, field, [&](int n) { bits |= bit(n); });
    return bits;
  }

  [[nodiscard]] Years read_years(std::string_view list) const {
    Years years;
    for (const auto item : items(list)) {
      expand(item, year_field,
             [&](int year) { years.set(static_cast<std::size_t>(year - first_cron_year)); });
    }
    return years;
  }

  [[nodiscard]] MonthDays read_month_days(std::string_view list) const {
    MonthDays days;
    for (const auto item : items(list == "?" ? "*" : list)) {
      const bool nearest = ends_in(item, 'W');
      std::string_view rest = item.substr(0, item.size() - (nearest ? 1 : 0));
      if (take(rest, 'L')) {
        if (!rest.empty() && !take(rest, '-')) fail(item, "write 'L', 'L-3', 'LW' or 'L-3W'");
        const bool offset = item.contains('-');
        (nearest ? days.nearest_before_last : days.before_last) |=
            bit(offset ? number(rest, item, {"the days before 'L'", 0, 30}) : 0);
      } else if (nearest) {
        days.nearest |= bit(number(rest, item, day_field));
      } else {
        days.plain |= read_plain(item, day_field);
      }
    }
    return days;
  }

  [[nodiscard]] Weekdays read_weekdays(std::string_view list) const {
    const Field& field = sunday_is_one() ? quartz_weekday_field : weekday_field;
    const auto weekday = [&](int n) { return bit((n - field.min) % 7); };
    const Words all = items(list == "?" ? "*" : list);
    Weekdays days;
    for (const auto item : all) {
      if (const std::size_t hash = item.find('#'); hash != std::string_view::npos) {
        const Bits day = weekday(value(item.substr(0, hash), item, field));
        const int nth = number(item.substr(hash + 1), item, {"the week after '#'", 1, 5});
        days.nth[static_cast<std::size_t>(nth - 1)] |= day;
      } else if (same_word(item, "L")) {
        if (!sunday_is_one()) fail(item, "'L' needs a weekday before it, as in 'FRIL'");
        days.plain |= bit(saturday);
      } else if (ends_in(item, 'L')) {
        days.last |= weekday(value(item.substr(0, item.size() - 1), item, field));
      } else {
        expand(item, field, [&](int n) { days.plain |= weekday(n); });
      }
    }
    if (dialect_ == Dialect::quartz && all.size() > 1 &&
        (days.last != 0 || std::ranges::count(list, '#') > 1)) {
      fail(list, "Quartz allows no 'L' and only one '#' in a list of weekdays");
    }
    return days;
  }

  std::string_view text_;
  Dialect dialect_;
};

CronFields read_macro(std::string_view text, const Words& words) {
  const std::string_view name = words[0];
  for (std::size_t i = 0; i < macro_names.size(); ++i) {
    if (!same_word(name, macro_names[i])) continue;
    if (words.size() > 1) refuse(text, words[1], "nothing may follow " + quote(name));
    return parse_cron(macro_meanings[i], Dialect::crontab);
  }
  if (same_word(name, "@reboot")) refuse(text, name, "use 'initial_delay = 0s' to run once");
  if (same_word(name, "@every")) refuse(text, name, "use 'fixed_rate' for a period");
  const std::string suggestion = did_you_mean(name, macro_names);
  refuse(text, name,
         "unknown macro" +
             (suggestion.empty() ? "; use " + join_words(macro_names, "or") : suggestion));
}

CronFields read_six_fields(std::string_view text, const Words& words) {
  std::optional<ParseError> error;
  const auto attempt = [&](Dialect dialect) -> std::optional<CronFields> {
    try {
      return Reader(text, dialect).read(words);
    } catch (const ParseError& failure) {
      // The dialect that read further is more likely the one that was meant.
      if (!error || failure.range().offset > error->range().offset) error = failure;
      return std::nullopt;
    }
  };
  const auto spring = attempt(Dialect::spring);
  const bool may_be_quartz = (words[3] == "?") != (words[5] == "?");
  const auto quartz = may_be_quartz ? attempt(Dialect::quartz) : std::nullopt;
  if (!spring && !quartz) throw ParseError(*error);
  if (spring && quartz && spring->weekdays != quartz->weekdays &&
      !(spring->weekdays.all() && quartz->weekdays.all())) {
    const auto reading = [](const CronFields& fields) {
      return fields.weekdays.all() ? "every day" : describe_cron_days(fields);
    };
    refuse(text, words[5],
           std::format("{} is ambiguous: Spring runs it {}, but Quartz {}; use weekday names (MON, "
                       "TUE, ...), or state the dialect, \"spring\" or \"quartz\"",
                       quote(words[5]), reading(*spring), reading(*quartz)));
  }
  return spring ? *spring : *quartz;
}

void check_field_count(std::string_view text, const Words& words, Dialect dialect) {
  const bool has_seconds = dialect == Dialect::spring || dialect == Dialect::quartz;
  const std::size_t least = has_seconds ? 6 : 5;
  const std::size_t most = dialect == Dialect::crontab ? 5 : 7;
  if (words.size() >= least && words.size() <= most) return;
  constexpr std::string_view five = "5 (minute hour day month weekday)";
  constexpr std::string_view six = "6 (second minute hour day month weekday), or 7 with a year";
  const std::string wanted = dialect == Dialect::automatic ? std::format("{}, {}", five, six)
                                                           : std::string(has_seconds ? six : five);
  refuse(text, words.size() > most ? words[most] : trim(text),
         std::format("it has {} field{}, but needs {}", words.size(), words.size() == 1 ? "" : "s",
                     wanted));
}

}  // namespace

CronFields parse_cron(std::string_view text, Dialect dialect) {
  if (text.size() > longest_expression) {
    refuse(text, text, std::format("it is longer than {} bytes", longest_expression));
  }
  // A no-break space or a dash pasted from a web page looks right in every other message.
  const auto not_ascii = [](char c) { return (c & 0x80) != 0; };
  if (std::string_view rest(std::ranges::find_if(text, not_ascii), text.end()); !rest.empty()) {
    const std::string_view part = take_while(rest, not_ascii);
    refuse(text, part,
           quote(part) + " is not ASCII; type it again as a plain space, dash or digit");
  }
  const Words words = split_fields(text);
  if (!words.empty() && words[0].starts_with('@')) return read_macro(text, words);
  check_field_count(text, words, dialect);
  if (dialect == Dialect::automatic && words.size() == 6) return read_six_fields(text, words);
  return Reader(text, words.size() == 5 ? Dialect::crontab : dialect).read(words);
}

}  // namespace mainspring::detail
