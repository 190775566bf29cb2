#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace mainspring {

using Duration = std::chrono::nanoseconds;
using TimePoint = std::chrono::time_point<std::chrono::system_clock, Duration>;

/// The longest period, delay or timeout that is accepted. Sums of a few cannot overflow.
inline constexpr Duration max_duration = std::chrono::years(50);

/// Reads "90s", "1h30min" or ISO 8601 ("PT5S"). A unit is required. Throws ParseError.
Duration parse_duration(std::string_view text);

/// A short text that `parse_duration` reads back exactly: "90s", "1.5s", "2h".
std::string format_duration(Duration duration);

/// Reads an RFC 3339 instant, such as "2027-03-14T07:00:00Z". Throws ParseError.
TimePoint parse_instant(std::string_view text);

/// RFC 3339 in UTC, with a fraction only if there is one.
std::string format_instant(TimePoint time);

}  // namespace mainspring
