#pragma once

#include "time/cron_fields.hpp"
#include "time/zone_table.hpp"

#include <array>
#include <cstdint>
#include <optional>

namespace mainspring::detail {

/// Cron fields as tables in which each step of the search for a firing is one bit scan.
class CronSearch {
 public:
  explicit CronSearch(const CronFields& fields);

  /// The first firing strictly after `after`.
  [[nodiscard]] std::optional<TimePoint> next(TimePoint after,
                                              const ZoneTable& zone) const noexcept;

  [[nodiscard]] bool impossible() const noexcept { return impossible_; }

 private:
  [[nodiscard]] int next_time_of_day(unsigned from) const noexcept;
  [[nodiscard]] int next_day(int from) const noexcept;
  [[nodiscard]] LocalSeconds next_local(LocalSeconds from) const noexcept;
  [[nodiscard]] UnixSeconds next_by_local_time(UnixSeconds after,
                                               const ZoneTable& zone) const noexcept;
  [[nodiscard]] UnixSeconds next_by_elapsed_time(UnixSeconds after,
                                                 const ZoneTable& zone) const noexcept;

  Bits seconds_, minutes_, hours_;
  int first_time_of_day_;
  bool every_day_ = false;
  bool impossible_ = false;
  /// The matching days of each of the 28 shapes of month: 4 lengths by 7 first weekdays.
  std::array<std::uint32_t, 28> days_{};
  /// The months that have a matching day, in each of the 14 kinds of year.
  std::array<std::uint16_t, 14> months_{};
  std::optional<Years> years_;
};

}  // namespace mainspring::detail
