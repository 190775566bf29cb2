#pragma once

#include <mainspring/error.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace mainspring::detail {

inline constexpr std::size_t max_placeholder_depth = 32;
inline constexpr std::size_t max_placeholders = 1000;
inline constexpr std::size_t max_filled_size = std::size_t{64} * 1024;

struct PlaceholderValue {
  std::string text;
  /// Whether a `${` in it is only text.
  bool literal = false;
};

using PlaceholderLookup = std::function<std::optional<PlaceholderValue>(const std::string& key)>;

inline bool has_placeholder(std::string_view text) { return text.contains("${"); }

/// Fills `${key}` and `${key:default}`, which may nest; `$${` is a literal `${`. Throws ParseError
/// for bad syntax in `text`, and Error for all else.
std::string fill_placeholders(std::string_view text, const PlaceholderLookup& lookup);

/// What `text` becomes when no key has a value, or nothing if it needs one. Throws as above.
std::optional<std::string> fill_defaults(std::string_view text);

}  // namespace mainspring::detail
