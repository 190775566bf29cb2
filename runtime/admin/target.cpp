#include "admin/target.hpp"

#include "admin/http.hpp"
#include "admin/url.hpp"

#include <charconv>

namespace mainspring::detail::admin {
namespace {

std::string percent_decode(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        throw HttpError(Status::bad_request, "in " + quote(text) + ", write '%' as %25");
      }
      i += 2;
    }
    result += static_cast<char>(byte);
  }
  return result;
}

std::string decode_segment(std::string_view text) {
  if (text == job_id(".") || text == job_id("..")) text.remove_suffix(1);
  return percent_decode(text);
}

std::string decode_query_part(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decode(spaced);
}

}  // namespace

Target::Target(std::string_view text) {
  std::string_view path = take_until(text, '?');
  if (!take(path, '/')) throw HttpError(Status::bad_request, "a path must start with '/'");
  do {
    segments.push_back(decode_segment(take_until(path, '/')));
  } while (!path.empty());

  while (!text.empty()) {
    std::string_view value = take_until(text, '&');
    const std::string_view key = take_until(value, '=');
    if (!key.empty()) query[decode_query_part(key)] = decode_query_part(value);
  }
}

}  // namespace mainspring::detail::admin
