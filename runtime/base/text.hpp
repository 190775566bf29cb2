#pragma once

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>

// ASCII helpers for the parsers. None depends on the locale.
namespace mainspring::detail {

inline constexpr std::string_view spaces = " \t\r\n";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr char to_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }
constexpr bool is_letter(char c) { return to_lower(c) != to_upper(c); }

constexpr bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

/// The result always points into `text`.
constexpr std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

/// Removes and returns the characters at the front of `text` that satisfy `wanted`.
template <class Predicate>
constexpr std::string_view take_while(std::string_view& text, Predicate wanted) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, wanted));
  text.remove_prefix(taken.size());
  return taken;
}

/// Removes `wanted`, in either case, if it is at the front of `text`.
constexpr bool take(std::string_view& text, char wanted) {
  if (text.empty() || to_lower(text.front()) != to_lower(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

/// Removes and returns the front of `text`, up to the first `separator` or the end.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = take_while(text, [&](char c) { return c != separator; });
  take(text, separator);
  return taken;
}

/// The value of `digits`, or `ceiling` if that is less.
template <class Integer>
constexpr Integer to_number(std::string_view digits, Integer ceiling) {
  Integer value = 0;
  for (const char c : digits) {
    if (value > (ceiling - (c - '0')) / 10) return ceiling;
    value = value * 10 + (c - '0');
  }
  return std::min(value, ceiling);
}

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/// At most `size` bytes of `text`, cut between UTF-8 characters, and then "..." if it had more.
inline std::string abridge(std::string_view text, std::size_t size) {
  if (text.size() <= size) return std::string(text);
  for (int back = 0; back < 3 && size != 0 && continues_character(text[size]); ++back) --size;
  return std::string(text.substr(0, size)) + "...";
}

/// A user's text for a message: in quotes, on one line, and cut if it is long.
inline std::string quote(std::string_view text) {
  std::string result = "'" + abridge(text, 120) + "'";
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' '; }, ' ');
  return result;
}

/// Each of `items`, as `spell` writes it, with `separator` between them.
template <class Items, class Spell = std::identity>
std::string join_with(Items&& items, std::string_view separator, Spell spell = {}) {
  return {std::from_range, items | std::views::transform(spell) | std::views::join_with(separator)};
}

/// "a", "a and b", "a, b and c".
template <class Words>
std::string join_words(const Words& words, std::string_view conjunction = "and") {
  std::string result;
  std::size_t left = std::size(words);
  for (const auto& word : words) {
    result += word;
    if (--left > 1) result += ", ";
    if (left == 1) result.append(" ").append(conjunction).append(" ");
  }
  return result;
}

}  // namespace mainspring::detail
