#pragma once

#include <mainspring/zone.hpp>
#include "time/seconds.hpp"

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace mainspring::detail {

/// A zone's offsets over the whole range of TimePoint, flat, so that a look-up is two loads.
class ZoneTable {
 public:
  /// A time in which the offset does not change. The next one lies right after it in memory.
  struct Period {
    UnixSeconds begin;
    UnixSeconds end;
    std::int32_t offset;
    std::int32_t previous_offset;
  };

  /// `source` is a name in the zone database or an absolute path. Null if it cannot be read.
  static std::unique_ptr<ZoneTable> load(std::string name, const std::string& source);
  static std::unique_ptr<ZoneTable> fixed(std::string name, std::chrono::seconds offset);

  /// Use `load` or `fixed`.
  ZoneTable(std::string name, std::vector<Period> periods);

  static const ZoneTable& of(Zone zone) noexcept { return *zone.table_; }
  [[nodiscard]] Zone zone() const noexcept { return Zone(*this); }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  [[nodiscard]] const Period* period_at(UnixSeconds time) const noexcept {
    const auto bucket = static_cast<std::uint64_t>(time - origin) >> bucket_bits;
    const Period* period = &periods_[index_[bucket]];
    while (time >= period->end) ++period;
    return period;
  }

  /// The first period in which the clocks show `local` or a later time.
  [[nodiscard]] const Period* period_reaching(LocalSeconds local) const noexcept {
    const Period* period = period_at(local - largest_offset_);
    while (local - period->offset >= period->end) ++period;
    return period;
  }

 private:
  // The index reaches years past both ends of TimePoint, so callers need not clamp.
  static constexpr int bucket_bits = 23;  // 97 days
  static constexpr UnixSeconds origin = first_second - 1000 * seconds_per_day;

  std::string name_;
  std::vector<Period> periods_;
  std::int32_t largest_offset_;
  std::array<std::uint16_t, (-2 * origin >> bucket_bits) + 1> index_{};
};

}  // namespace mainspring::detail
