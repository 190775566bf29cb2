#pragma once

#include <boost/locale/utf.hpp>

#include <format>
#include <string>
#include <string_view>

namespace mainspring::detail::admin {

/// JSON and Prometheus take only UTF-8. Any other byte is spelled out: `\xFF`.
inline std::string valid_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string result;
  result.reserve(text.size());
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) {
      result.append(start, next);
    } else {
      result += std::format("\\x{:02X}", static_cast<unsigned char>(*start));
      next = start + 1;
    }
  }
  return result;
}

}  // namespace mainspring::detail::admin
