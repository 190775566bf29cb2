#pragma once

#include <mainspring/time.hpp>
#include <mainspring/zone.hpp>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

namespace mainspring {

/// Dates, weekdays and hours in which a job has no slots, by the clocks of one zone. A value; its
/// const members may be called from any thread. The `exclude_` members throw Error for a date or
/// time that does not exist.
class Calendar {
 public:
  explicit Calendar(Zone zone = Zone::local()) noexcept : zone_(zone) {}

  Calendar& exclude_date(std::chrono::year_month_day date);
  /// Both ends are excluded too.
  Calendar& exclude_dates(std::chrono::year_month_day first, std::chrono::year_month_day last);
  Calendar& exclude_yearly(std::chrono::month_day date);
  Calendar& exclude_weekday(std::chrono::weekday day);
  /// Each day from the time `from` up to, but not including, `to`: `exclude_hours(22h, 6h)`.
  Calendar& exclude_hours(std::chrono::seconds from, std::chrono::seconds to);

  [[nodiscard]] Zone zone() const noexcept { return zone_; }

  [[nodiscard]] bool excludes(TimePoint time) const noexcept;
  /// The first instant at or after `time` that is not excluded, if there is one.
  [[nodiscard]] std::optional<TimePoint> next_included(TimePoint time) const noexcept;

  friend bool operator==(const Calendar&, const Calendar&) = default;

 private:
  /// Seconds on the local clock, from `begin` up to `end`.
  struct Span {
    std::int64_t begin;
    std::int64_t end;
    friend bool operator==(Span, Span) = default;
  };

  static void add(std::vector<Span>& spans, Span span);
  [[nodiscard]] std::int64_t skip_exclusion(std::int64_t local) const noexcept;

  Zone zone_;
  // Both are sorted, and no two spans touch.
  std::vector<Span> dates_, hours_;
  std::array<std::uint32_t, 12> yearly_{};
  std::uint8_t weekdays_ = 0;
};

}  // namespace mainspring
