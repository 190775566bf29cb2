#pragma once

#include <mainspring/error.hpp>
#include <mainspring/time.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace mainspring::detail {

/// A bare integer stands for milliseconds where a duration is wanted. A string is read as whatever
/// its key wants.
using SettingValue = std::variant<bool, std::int64_t, double, Duration, std::string>;

/// One `key = value` from an attribute or from configuration.
struct Setting {
  std::string key;
  SettingValue value;
  /// "file:line:col", or empty. Starts the message of an error in this setting.
  std::string where{};
};

/// "fixedRate", "fixed-rate" and "FIXED_RATE" are all "fixed_rate".
std::string snake_case(std::string_view key);

/// Throws Error with `where`, if there is one, before `message`.
[[noreturn]] void fail_at(std::string_view where, std::string_view message,
                          ErrorCode code = ErrorCode::bad_value);

/// Calls `read`, and puts `where` before the message of an Error that it throws.
template <class Read>
auto at_place(std::string_view where, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    fail_at(where, error.what(), error.code());
  }
}

/// Ends the message for an unknown word: the closest of `known`, or else all of them.
std::string suggest_or_list(std::string_view word, std::span<const std::string_view> known);

/// Any value, as a placeholder would give it.
std::string to_text(const SettingValue& value);

/// Whether it is a number, or a string that holds just an integer.
bool is_bare_number(const SettingValue& value);

// Each of these throws Error that names the key, but not the place.
const std::string& as_string(const Setting& setting);
bool as_bool(const Setting& setting);
/// From 0 to the largest `int`.
int as_count(const Setting& setting);
/// A bare integer is milliseconds.
Duration as_duration(const Setting& setting);
/// The index of the value among `choices`, which are in snake case.
std::size_t as_choice(const Setting& setting, std::span<const std::string_view> choices);

}  // namespace mainspring::detail
