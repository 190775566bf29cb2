#pragma once

#include "app/host.hpp"

#include <format>

// How text travels in the API's URLs. The `mainspring jobs` client shares this header.
namespace mainspring::detail::admin {

/// Any bytes, as one segment of a path or one value of a query.
inline std::string percent_encode(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (is_letter(c) || is_digit(c) || std::string_view("-._~:").contains(c)) {
      result += c;
    } else {
      result += std::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return result;
}

/// A job's name as a segment of a path. Browsers resolve "." and ".." however they are encoded, so
/// those two get a "!", which no other id holds.
inline std::string job_id(std::string_view name) {
  return percent_encode(name) + (name == "." || name == ".." ? "!" : "");
}

}  // namespace mainspring::detail::admin
