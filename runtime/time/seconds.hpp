#pragma once

#include <mainspring/time.hpp>

#include <cstdint>

namespace mainspring::detail {

/// Whole seconds since 1970 began in UTC.
using UnixSeconds = std::int64_t;
/// Whole seconds since 1970 began on the clocks of some zone.
using LocalSeconds = std::int64_t;

inline constexpr std::int64_t seconds_per_day = 86'400;

/// The last whole second that a TimePoint holds, and the one before its first.
inline constexpr UnixSeconds last_second = Duration::max() / std::chrono::seconds(1);
inline constexpr UnixSeconds first_second = -last_second - 1;

constexpr UnixSeconds to_seconds(TimePoint time) {
  return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
}

constexpr TimePoint to_time_point(UnixSeconds time) {
  return TimePoint(std::chrono::seconds(time));
}

/// Days since 1970 began, rounded down.
constexpr int day_of(LocalSeconds time) {
  // Unsigned division rounds down and is cheaper, so count from a day before any TimePoint.
  constexpr int bias = 1 << 20;
  const auto biased = static_cast<std::uint64_t>(time + bias * seconds_per_day);
  return static_cast<int>(biased / seconds_per_day) - bias;
}

}  // namespace mainspring::detail
