#pragma once

#include <mainspring/error.hpp>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

inline void require(bool holds, const char* invariant) {
  if (holds) return;
  std::fprintf(stderr, "broken invariant: %s\n", invariant);
  std::abort();
}

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// What `parse` makes of `text`, or nothing if it refuses it with an Error. Any other exception
/// escapes and ends the run.
template <class Parse>
auto try_parse(std::string_view text, Parse parse) -> std::optional<decltype(parse(text))> {
  try {
    return parse(text);
  } catch (const mainspring::ParseError& error) {
    const auto [offset, length] = error.range();
    require(offset <= text.size() && length <= text.size() - offset, "a range lies in the text");
  } catch (const mainspring::Error& error) {
    require(*error.what() != '\0', "an error has a message");
  }
  return std::nullopt;
}
