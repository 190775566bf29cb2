#pragma once

#include <mainspring/error.hpp>
#include <mainspring/time.hpp>
#include <mainspring/zone.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace mainspring {

/// Whose rules a cron expression follows. They differ above all in how weekdays are numbered.
enum class Dialect {
  automatic,  ///< Told from the text. Text that could mean two things is refused.
  crontab,    ///< Five fields. 0 and 7 are Sunday.
  spring,     ///< Six fields and an optional year. 0 and 7 are Sunday.
  quartz,     ///< Six fields and an optional year. 1 is Sunday.
};

/// Reads "auto", "automatic", "crontab", "spring" or "quartz", in any case. Throws ParseError.
Dialect parse_dialect(std::string_view text);
/// "auto", "crontab", "spring" or "quartz".
std::string_view to_string(Dialect dialect) noexcept;

namespace detail {
struct ParsedCron;
}

/// A parsed cron expression. An immutable value, cheap to copy and safe to share between threads.
/// All that have the same text and dialect share one parsed form, which ends with the last of them.
class CronExpression {
 public:
  /// Throws ParseError, whose range is the field or item at fault.
  static CronExpression parse(std::string_view text, Dialect dialect = Dialect::automatic);

  // Moving copies, so that no expression is ever empty.
  CronExpression(const CronExpression&) = default;
  CronExpression& operator=(const CronExpression&) = default;

  /// The first firing strictly after `after`, or nothing if there is none. Takes no lock and does
  /// not allocate.
  [[nodiscard]] std::optional<TimePoint> next(TimePoint after, Zone zone) const noexcept;

  /// Whether it names only dates that do not exist, such as 30 February. If it does not and `next`
  /// finds nothing, its years have passed.
  [[nodiscard]] bool impossible() const noexcept;

  /// As given to `parse`.
  [[nodiscard]] const std::string& text() const noexcept;
  /// As given to `parse`.
  [[nodiscard]] Dialect dialect() const noexcept;
  /// In plain words: "at 10:15 on the last Friday of the month".
  [[nodiscard]] std::string describe() const;

  /// Expressions are equal when they have the same text and dialect.
  friend bool operator==(const CronExpression&, const CronExpression&) = default;

 private:
  explicit CronExpression(std::shared_ptr<const detail::ParsedCron> parsed) noexcept
      : parsed_(std::move(parsed)) {}

  std::shared_ptr<const detail::ParsedCron> parsed_;
};

}  // namespace mainspring
