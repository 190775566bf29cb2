#include "scan/literal.hpp"

#include <mainspring/error.hpp>

#include <boost/locale/utf.hpp>

#include <charconv>
#include <cmath>
#include <format>

namespace mainspring::codegen {
namespace {

constexpr auto npos = std::string_view::npos;

[[noreturn]] void fail(const Token& token, const std::string& message) {
  throw ParseError(message, {token.offset, token.text.size()});
}

std::optional<Duration> unit_named(std::string_view suffix) {
  using namespace std::chrono_literals;
  constexpr std::pair<std::string_view, Duration> units[] = {
      {"ns", 1ns}, {"us", 1us}, {"ms", 1ms}, {"s", 1s}, {"min", 1min}, {"h", 1h}, {"d", 24h}};
  for (const auto& [name, unit] : units) {
    if (name == suffix) return unit;
  }
  return std::nullopt;
}

// Takes a number off the front of `text`.
template <class Number, class Format>
Number take_number(const Token& token, std::string_view& text, Format format) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, format);
  if (error == std::errc::result_out_of_range) fail(token, "this number is out of range");
  if (error != std::errc()) fail(token, std::format("'{}' is not a number", token.text));
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

template <class Number>
std::optional<Value> with_suffix(const Token& token, Number number, std::string_view suffix,
                                 std::string_view plain_letters) {
  if (suffix.find_first_not_of(plain_letters) == npos) return number;
  if (suffix.starts_with('_')) return std::nullopt;
  const auto unit = unit_named(suffix);
  if (!unit) {
    fail(token, std::format("'{}' is neither a number nor a duration, whose units are ns, us, ms, "
                            "s, min, h and d",
                            token.text));
  }
  const long double count =
      std::round(static_cast<long double>(number) * static_cast<long double>(unit->count()));
  if (std::abs(count) >= static_cast<long double>(Duration::max().count())) {
    fail(token, "this duration is out of range");
  }
  return Duration(static_cast<Duration::rep>(count));
}

// `rest` starts after the backslash.
void take_escape(const Token& token, std::string_view& rest, std::string& text) {
  constexpr std::string_view letters = "abfnrtv\\'\"?";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\'\"?";
  if (rest.empty()) fail(token, "this string is not closed");
  const char letter = rest.front();
  const bool octal = letter >= '0' && letter <= '7';
  const bool unicode = letter == 'u' || letter == 'U';
  if (!octal) rest.remove_prefix(1);
  if (const std::size_t index = letters.find(letter); index != npos) {
    text += meanings[index];
    return;
  }
  if (letter == '\r' || letter == '\n') {
    if (letter == '\r' && rest.starts_with('\n')) rest.remove_prefix(1);
    return;
  }

  const std::size_t width = octal ? 3 : letter == 'u' ? 4 : letter == 'U' ? 8 : npos;
  const std::string_view digits = rest.substr(0, width);
  std::uint32_t code = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, octal ? 8 : 16);
  const auto used = static_cast<std::size_t>(end - digits.data());
  const bool fits = unicode ? used == width && boost::locale::utf::is_valid_codepoint(code)
                            : (octal || letter == 'x') && code <= 0xFF;
  if (error != std::errc() || !fits) {
    fail(token, "this string has a bad escape; a backslash itself is written \\\\");
  }
  rest.remove_prefix(used);
  if (unicode)
    return void(boost::locale::utf::utf_traits<char>::encode(code, std::back_inserter(text)));
  text += static_cast<char>(code);
}

}  // namespace

std::optional<Value> number_value(const Token& token, bool negative) {
  std::string digits(token.text);
  std::erase(digits, '\'');
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  const bool binary = digits.starts_with("0b") || digits.starts_with("0B");
  if (hexadecimal || binary) digits.erase(0, 2);
  const char after = digits[std::min(
      digits.find_first_not_of(hexadecimal ? "0123456789abcdefABCDEF" : "0123456789"),
      digits.size())];
  const bool real = std::string_view(hexadecimal ? ".pP" : ".eE").contains(after);
  const int base = hexadecimal ? 16 : binary ? 2 : digits.starts_with('0') ? 8 : 10;
  if (negative) digits.insert(0, 1, '-');

  std::string_view rest = digits;
  if (real) {
    const auto format = hexadecimal ? std::chars_format::hex : std::chars_format::general;
    const auto number = take_number<double>(token, rest, format);
    return with_suffix(token, number, rest, "fFlL");
  }
  const auto number = take_number<std::int64_t>(token, rest, base);
  return with_suffix(token, number, rest, "uUlLzZ");
}

std::string string_value(const Token& token) {
  const std::size_t open = token.text.find('"');
  const std::size_t close = token.text.rfind('"');
  if (open == close) fail(token, "this string is not closed");
  std::string_view prefix = token.text.substr(0, open);
  std::string_view rest = token.text.substr(open + 1, close - open - 1);
  const std::string_view suffix = token.text.substr(close + 1);
  const bool raw = prefix.ends_with('R');
  if (raw) prefix.remove_suffix(1);
  if ((!prefix.empty() && prefix != "u8") || (!suffix.empty() && suffix != "s" && suffix != "sv")) {
    fail(token, "write a plain string, without a prefix or suffix");
  }

  if (raw) {
    const std::size_t fence = rest.find('(');
    if (fence == npos || rest.size() < 2 * (fence + 1)) fail(token, "this string is not closed");
    rest = rest.substr(fence + 1, rest.size() - 2 * (fence + 1));
  }
  std::string text;
  while (!rest.empty()) {
    const char next = rest.front();
    rest.remove_prefix(1);
    if (next == '\\' && !raw) {
      take_escape(token, rest, text);
    } else if (next != '\r' || !rest.starts_with('\n')) {
      text += next;
    }
  }
  return text;
}

}  // namespace mainspring::codegen
