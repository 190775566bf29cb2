#include <mainspring/detail/json.hpp>

#include <mainspring/time.hpp>

#include <array>
#include <charconv>
#include <cmath>
#include <format>

// The values that are stored inside JSON strings.
namespace mainspring::reflect::detail {
namespace {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

std::optional<std::int64_t> tick_in_nanoseconds(Period period) {
  std::int64_t tick = 0;
  if (nanoseconds_per_second % period.denominator != 0 ||
      __builtin_mul_overflow(period.numerator, nanoseconds_per_second / period.denominator,
                             &tick)) {
    return std::nullopt;
  }
  return tick;
}

std::optional<std::int64_t> nanoseconds_in(std::string_view instant) {
  try {
    return parse_instant(instant).time_since_epoch().count();
  } catch (const ParseError&) {
    return std::nullopt;
  }
}

}  // namespace

template <class Number>
std::string number_to_text(Number value) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  }
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

template <class Number>
Number number_from_text(std::string_view text, const JsonReader& from) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) from.fail("is out of range");
  if (error != std::errc() || end != text.data() + text.size()) {
    from.fail(std::is_integral_v<Number> ? "is not a whole number" : "is not a number");
  }
  return value;
}

template std::string number_to_text(std::int64_t);
template std::string number_to_text(std::uint64_t);
template std::string number_to_text(float);
template std::string number_to_text(double);
template std::string number_to_text(long double);
template std::int64_t number_from_text(std::string_view, const JsonReader&);
template std::uint64_t number_from_text(std::string_view, const JsonReader&);
template float number_from_text(std::string_view, const JsonReader&);
template double number_from_text(std::string_view, const JsonReader&);
template long double number_from_text(std::string_view, const JsonReader&);

std::string unit_of(Period period) {
  constexpr std::pair<std::int64_t, const char*> names[] = {{1, "ns"},
                                                            {1'000, "us"},
                                                            {1'000'000, "ms"},
                                                            {nanoseconds_per_second, "s"},
                                                            {60 * nanoseconds_per_second, "min"},
                                                            {3'600 * nanoseconds_per_second, "h"},
                                                            {86'400 * nanoseconds_per_second, "d"}};
  for (const auto& [tick, name] : names) {
    if (tick == tick_in_nanoseconds(period)) return name;
  }
  return std::format("[{}/{}]s", period.numerator, period.denominator);
}

std::string count_in(const JsonReader& from, Period period) {
  const std::string text = from.string();
  const std::string unit = unit_of(period);
  const std::string count = text.substr(0, text.size() - std::min(text.size(), unit.size()));
  // "5ms" ends in "s" too.
  if (!text.ends_with(unit) || count.empty() || std::string_view("num]").contains(count.back())) {
    from.fail(std::format("is not a duration in the unit '{}'", unit));
  }
  return count;
}

std::string instant_to_text(std::int64_t count, Period period) {
  std::int64_t nanoseconds = 0;
  if (const auto tick = tick_in_nanoseconds(period);
      tick && !__builtin_mul_overflow(count, *tick, &nanoseconds)) {
    std::string text = format_instant(TimePoint(Duration(nanoseconds)));
    if (nanoseconds_in(text) == nanoseconds) return text;
  }
  return number_to_text(count) + unit_of(period);
}

std::int64_t read_instant(const JsonReader& from, Period period) {
  const std::string text = from.string();
  if (!text.contains(':')) {
    return number_from_text<std::int64_t>(count_in(from, period), from);
  }
  const auto nanoseconds = nanoseconds_in(text);
  const auto tick = tick_in_nanoseconds(period);
  if (!nanoseconds) from.fail("is not an RFC 3339 instant");
  if (!tick || *nanoseconds % *tick != 0) {
    from.fail(std::format("is not a whole number of '{}' since 1970", unit_of(period)));
  }
  return *nanoseconds / *tick;
}

std::string date_to_text(std::chrono::year_month_day date) {
  return std::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::chrono::year_month_day read_date(const JsonReader& from) {
  const std::string text = from.string();
  const char* at = text.data();
  const char* const end = at + text.size();
  const auto take = [&]<class Number>(Number number) {
    at = std::from_chars(at, end, number).ptr;
    if (at != end) ++at;
    return number;
  };
  const std::chrono::year_month_day date{std::chrono::year(take(std::int16_t{})),
                                         std::chrono::month(take(std::uint8_t{})),
                                         std::chrono::day(take(std::uint8_t{}))};
  if (date_to_text(date) != text) from.fail("is not a date, such as 2027-03-14");
  return date;
}

std::uint64_t read_enumerator(const JsonReader& from, std::span<const Enumerator> enumerators) {
  const std::string name = from.string();
  const Enumerator* known = find_named(enumerators, name);
  if (known == nullptr) from.fail(std::format("is the unknown enumerator '{}'", name));
  return known->value;
}

}  // namespace mainspring::reflect::detail
