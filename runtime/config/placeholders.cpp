#include "config/placeholders.hpp"

#include "base/text.hpp"
#include "config/setting.hpp"

#include <format>
#include <vector>

namespace mainspring::detail {
namespace {

class MissingValue : public Error {
 public:
  using Error::Error;
};

class Filler {
 public:
  explicit Filler(const PlaceholderLookup& lookup) : lookup_(lookup) {}

  std::string fill(std::string_view text) {
    if (!has_placeholder(text)) return std::string(text);
    check_size(text.size());
    // Syntax first, so that a missing value cannot hide a fault after it.
    Cursor check{text, text};
    read(check, "", Mode::skip);
    Cursor cursor{text, text};
    return read(cursor, "", Mode::fill);
  }

 private:
  enum class Mode { fill, skip };

  struct Cursor {
    std::string_view text, rest;
  };

  static void check_size(std::size_t size) {
    if (size > max_filled_size) {
      throw Error(std::format("a text with placeholders can be at most {} bytes, filled or not",
                              max_filled_size));
    }
  }

  // Reads to the end, or to the first of `stops` that is outside all braces.
  std::string read(Cursor& cursor, std::string_view stops, Mode mode) {
    std::string result;
    std::string_view& rest = cursor.rest;
    for (int braces = 0; !rest.empty(); check_size(result.size())) {
      if (rest.starts_with("${")) {
        result += read_placeholder(cursor, mode);
        continue;
      }
      if (rest.starts_with("$${")) {
        result += '$';
        rest.remove_prefix(2);
      }
      const char c = rest.front();
      if (braces == 0 && stops.contains(c)) break;
      if (c == '{') ++braces;
      if (c == '}' && braces > 0) --braces;
      result += c;
      rest.remove_prefix(1);
    }
    return result;
  }

  std::string read_placeholder(Cursor& cursor, Mode mode) {
    if (++depth_ > max_placeholder_depth) {
      throw Error(std::format("placeholders nest more than {} deep", max_placeholder_depth));
    }
    const std::size_t start = cursor.text.size() - cursor.rest.size();
    const auto fail = [&](std::string_view cause) {
      const std::size_t length = cursor.text.size() - cursor.rest.size() - start;
      throw ParseError(
          std::format("the placeholder {} {}", quote(cursor.text.substr(start, length)), cause),
          {start, length});
    };
    cursor.rest.remove_prefix(2);
    const bool no_key = trim(cursor.rest).find_first_of(":}") == 0;
    const std::string key(trim(read(cursor, ":}", mode)));
    std::optional<std::string> value = mode == Mode::fill ? value_of(key) : "";
    if (take(cursor.rest, ':')) {
      std::string fallback = read(cursor, "}", value ? Mode::skip : Mode::fill);
      if (!value) value = std::move(fallback);
    }
    if (!take(cursor.rest, '}')) fail("has no closing '}'; write '$${' for a literal '${'");
    if (no_key) fail("has no key");
    if (!value) {
      throw MissingValue(std::format(
          "the placeholder {} has no value; set it in the configuration or the environment, or "
          "give it a default after a colon",
          quote("${" + key + "}")));
    }
    --depth_;
    return *value;
  }

  std::optional<std::string> value_of(const std::string& key) {
    if (++count_ > max_placeholders) {
      throw Error(std::format("one text can use at most {} placeholders", max_placeholders));
    }
    if (std::ranges::contains(open_keys_, key)) {
      std::string chain;
      for (const std::string& open : open_keys_) chain += quote(open) + " -> ";
      throw Error("a placeholder refers to itself: " + chain + quote(key));
    }
    const auto found = lookup_(key);
    if (!found) return std::nullopt;
    if (found->literal) return found->text;
    open_keys_.push_back(key);
    try {
      std::string value = fill(found->text);
      open_keys_.pop_back();
      return value;
    } catch (const ParseError& error) {
      // Its range is of no use to the caller, who has another text.
      fail_at("in the value of " + quote(key), error.what(), error.code());
    }
  }

  const PlaceholderLookup& lookup_;
  std::vector<std::string> open_keys_;
  std::size_t depth_ = 0;
  std::size_t count_ = 0;
};

}  // namespace

std::string fill_placeholders(std::string_view text, const PlaceholderLookup& lookup) {
  return Filler(lookup).fill(text);
}

std::optional<std::string> fill_defaults(std::string_view text) {
  try {
    return fill_placeholders(text, [](const std::string&) { return std::nullopt; });
  } catch (const MissingValue&) {
    return std::nullopt;
  }
}

}  // namespace mainspring::detail
