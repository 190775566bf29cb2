#include "time/duration.hpp"

#include <mainspring/error.hpp>
#include "base/text.hpp"

#include <array>
#include <format>
#include <optional>
#include <utility>

namespace mainspring {
namespace {

using namespace std::chrono_literals;
using detail::same_word;
using detail::take;
using detail::take_while;

struct Unit {
  Duration size;
  std::string_view symbol, name, other;
};

constexpr std::array units{
    Unit{24h, "d", "day", "day"},
    Unit{1h, "h", "hour", "hr"},
    Unit{1min, "min", "minute", "m"},
    Unit{1s, "s", "second", "sec"},
    Unit{1ms, "ms", "millisecond", "milli"},
    Unit{1us, "us", "microsecond", "\xC2\xB5s"},
    Unit{1ns, "ns", "nanosecond", "nano"},
};

std::optional<Duration> unit_named(std::string_view word) {
  if (word.size() > 3 || same_word(word, "hrs")) {
    if (detail::to_lower(word.back()) == 's') word.remove_suffix(1);
  }
  if (same_word(word, "w") || same_word(word, "week")) return 7 * 24h;
  for (const Unit& unit : units) {
    for (const std::string_view spelling : {unit.symbol, unit.name, unit.other}) {
      if (same_word(word, spelling)) return unit.size;
    }
  }
  return std::nullopt;
}

class DurationParser {
 public:
  explicit DurationParser(std::string_view text) : text_(text), rest_(detail::trim(text)) {}

  Duration parse() {
    const bool negative = take(rest_, '-');
    if (!negative) take(rest_, '+');
    const bool iso = take(rest_, 'P');
    bool in_time = false;
    do {
      if (iso && !in_time) in_time = take(rest_, 'T');
      const Number number = read_number(iso);
      add(number, iso ? read_iso_unit(in_time) : read_unit(number));
    } while (!rest_.empty());
    return negative ? -total_ : total_;
  }

 private:
  struct Number {
    std::string_view all, whole, fraction;
  };

  [[noreturn]] void fail(std::string_view part, std::string_view cause) const {
    throw ParseError(std::format("{} is not a duration: {}", detail::quote(text_), cause),
                     {static_cast<std::size_t>(part.data() - text_.data()), part.size()});
  }

  Number read_number(bool iso) {
    const std::string_view start = rest_;
    Number number;
    number.whole = take_while(rest_, detail::is_digit);
    // Only ISO 8601 has the decimal comma. In "1,500ms" it could be a thousands mark.
    if (take(rest_, '.') || (iso && take(rest_, ','))) {
      number.fraction = take_while(rest_, detail::is_digit);
    }
    if (number.whole.empty() && number.fraction.empty()) {
      fail(start, "write a number and a unit, such as '90s', '1h30min' or 'PT5S'");
    }
    number.all = start.substr(0, start.size() - rest_.size());
    return number;
  }

  Duration read_unit(const Number& number) {
    constexpr std::string_view known = "ns, us, ms, s, min, h or d";
    rest_ = detail::trim(rest_);
    const std::string_view word =
        take_while(rest_, [](char c) { return detail::is_letter(c) || (c & 0x80) != 0; });
    if (word.empty()) {
      fail(number.all, std::format("{} needs a unit: {}", detail::quote(number.all), known));
    }
    const auto unit = unit_named(word);
    if (!unit)
      fail(word, std::format("the unit {} is unknown; use {}", detail::quote(word), known));
    rest_ = detail::trim(rest_);
    return *unit;
  }

  Duration read_iso_unit(bool in_time) {
    const std::string_view letter = rest_.substr(0, 1);
    const char unit = letter.empty() ? ' ' : detail::to_upper(letter.front());
    if (!in_time && (unit == 'Y' || unit == 'M')) {
      fail(letter, "months and years vary in length; use days or cron, and 'PT5M' for minutes");
    }
    if (!std::string_view(in_time ? "HMS" : "WD").contains(unit)) {
      fail(letter, "ISO 8601 has W and D before the T, and H, M and S after it");
    }
    rest_.remove_prefix(1);
    return *unit_named(letter);
  }

  void add(const Number& number, Duration unit) {
    if (unit >= previous_unit_) fail(number.all, "each unit must be smaller than the one before");
    previous_unit_ = unit;
    Duration part{};
    for (auto digit = number.fraction.rbegin(); digit != number.fraction.rend(); ++digit) {
      part += (*digit - '0') * unit;
      if (part.count() % 10 != 0) fail(number.all, "it is finer than a nanosecond");
      part /= 10;
    }
    total_ += detail::to_number(number.whole, max_duration / unit + 1) * unit + part;
    if (total_ > max_duration) fail(text_, "it is longer than 50 years");
  }

  std::string_view text_, rest_;
  Duration total_{};
  Duration previous_unit_ = Duration::max();
};

// Unsigned, because the least Duration has no positive twin.
std::uint64_t magnitude(Duration duration) {
  const auto count = static_cast<std::uint64_t>(duration.count());
  return duration < 0s ? 0 - count : count;
}

// "1h30min", "2.5s", "1.25ms": whole units down to minutes, then one with a fraction.
std::string in_several_units(std::uint64_t left) {
  std::string text;
  for (const Unit& unit : units) {
    const std::uint64_t size = magnitude(unit.size);
    if (left < size) continue;
    text += std::to_string(left / size);
    left %= size;
    if (unit.size <= 1s && left != 0) {
      // Adding `size` gives the fraction its leading zeros.
      const std::string digits = std::to_string(size + std::exchange(left, 0));
      text.append(".").append(digits, 1, digits.find_last_not_of('0'));
    }
    text += unit.symbol;
  }
  return text;
}

}  // namespace

Duration parse_duration(std::string_view text) { return DurationParser(text).parse(); }

std::string format_duration(Duration duration) {
  const std::uint64_t size = magnitude(duration);
  if (size == 0) return "0s";
  const Unit& unit = *std::ranges::find_if(
      units, [&](const Unit& candidate) { return size % magnitude(candidate.size) == 0; });
  const std::uint64_t count = size / magnitude(unit.size);
  const std::string_view sign = duration < 0s ? "-" : "";
  if (count < 1000) return std::format("{}{}{}", sign, count, unit.symbol);
  return std::format("{}{}", sign, in_several_units(size));
}

namespace detail {

std::string describe_duration(Duration duration) {
  std::string text;
  for (const Unit& unit : units) {
    const auto count = duration / unit.size;
    if (count == 0) continue;
    duration %= unit.size;
    text +=
        std::format("{}{} {}{}", text.empty() ? "" : " ", count, unit.name, count == 1 ? "" : "s");
  }
  return text.empty() ? "0 seconds" : text;
}

void require_positive(std::string_view option, Duration value) {
  if (value <= 0s) {
    throw Error(std::format("{} must be positive, not {}", option, format_duration(value)));
  }
  require_not_negative(option, value);
}

void require_not_negative(std::string_view option, Duration value) {
  if (value < 0s) {
    throw Error(std::format("{} must not be negative, but is {}", option, format_duration(value)));
  }
  if (value > max_duration) throw Error(std::format("{} can be at most 50 years", option));
}

}  // namespace detail
}  // namespace mainspring
