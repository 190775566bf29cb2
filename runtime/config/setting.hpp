#pragma once

#include <mainspring/time.hpp>

#include <cstdint>
#include <string>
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

}  // namespace mainspring::detail
