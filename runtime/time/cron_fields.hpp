#pragma once

#include <mainspring/cron.hpp>
#include "base/text.hpp"

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mainspring::detail {

/// A set of small numbers: bit n stands for n.
using Bits = std::uint64_t;

constexpr Bits bit(int n) { return Bits{1} << n; }
constexpr bool has(Bits bits, int n) { return (bits >> n & 1) != 0; }
/// From `first` to `last`, both included.
constexpr Bits bit_range(int first, int last) { return bit(last + 1) - bit(first); }

inline constexpr int first_cron_year = 1970;
inline constexpr int last_cron_year = 2261;
inline constexpr int saturday = 6;
inline constexpr Bits every_hour = bit_range(0, 23);
inline constexpr Bits every_weekday = bit_range(0, saturday);

inline constexpr std::array<std::string_view, 12> month_names{
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> weekday_names{
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

/// The index of the name that `word` is, in full or as its first three letters.
inline std::optional<int> find_name(std::string_view word,
                                    std::span<const std::string_view> names) {
  for (int index = 0; const std::string_view name : names) {
    if (same_word(word, name.substr(0, 3)) || same_word(word, name)) return index;
    ++index;
  }
  return std::nullopt;
}

/// The day-of-month field. A day matches if any member has it.
struct MonthDays {
  Bits plain = 0;                ///< `15`
  Bits before_last = 0;          ///< `L-3`; bit 0 is `L`
  Bits nearest = 0;              ///< `15W`
  Bits nearest_before_last = 0;  ///< `L-3W`; bit 0 is `LW`

  [[nodiscard]] bool all() const { return plain == bit_range(1, 31); }
};

/// The day-of-week field, with Sunday as 0. A day matches if any member has it.
struct Weekdays {
  Bits plain = 0;             ///< `FRI`
  std::array<Bits, 5> nth{};  ///< `FRI#3` is in `nth[2]`
  Bits last = 0;              ///< `FRIL`

  [[nodiscard]] bool all() const { return plain == every_weekday; }
  friend bool operator==(const Weekdays&, const Weekdays&) = default;
};

/// Bit 0 is `first_cron_year`.
using Years = std::bitset<last_cron_year - first_cron_year + 1>;

/// What a cron expression means, whatever its dialect.
struct CronFields {
  Bits seconds = 0, minutes = 0, hours = 0, months = 0;
  MonthDays month_days;
  Weekdays weekdays;
  /// Whether a day needs to match only one of the two day fields.
  bool either_day = false;
  /// Empty for every year.
  std::optional<Years> years;
};

/// Throws ParseError.
CronFields parse_cron(std::string_view text, Dialect dialect);

std::string describe_cron(const CronFields& fields);
/// "on Monday to Friday". Empty for every day.
std::string describe_cron_days(const CronFields& fields);

}  // namespace mainspring::detail
