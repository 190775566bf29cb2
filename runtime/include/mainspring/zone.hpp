#pragma once

#include <mainspring/time.hpp>

#include <string>
#include <string_view>

namespace mainspring {

namespace detail {
class ZoneTable;
}

/// A time zone. A one-pointer handle to rules that are read once and kept for the life of the
/// process; safe to use from any thread.
class Zone {
 public:
  /// Needs no zone database.
  static Zone utc();

  /// The machine's zone: that of `TZ` if it is set, or else of /etc/localtime. Throws ParseError
  /// if that cannot be read.
  static Zone local();

  /// An IANA name ("Asia/Shanghai") or a fixed offset east of Greenwich ("GMT+8", "-03:30"), in any
  /// letter case. Throws ParseError.
  static Zone named(std::string_view text);

  /// As the zone database spells it, or "+08:00" for a fixed offset.
  [[nodiscard]] const std::string& name() const noexcept;

  /// RFC 3339 with the zone's offset: "2027-03-14T03:00:00-04:00".
  [[nodiscard]] std::string format(TimePoint time) const;

  /// Zones are equal when they have the same name.
  friend bool operator==(Zone, Zone) = default;

 private:
  friend class detail::ZoneTable;
  explicit Zone(const detail::ZoneTable& table) noexcept : table_(&table) {}

  const detail::ZoneTable* table_;
};

}  // namespace mainspring
