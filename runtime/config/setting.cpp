#include "config/setting.hpp"

#include "base/suggest.hpp"
#include "base/text.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <limits>
#include <optional>

namespace mainspring::detail {
namespace {

// One too large to hold becomes the largest that can be held.
std::optional<std::int64_t> to_integer(const SettingValue& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return std::nullopt;
  std::string_view digits = trim(*text);
  const bool negative = take(digits, '-');
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
  const auto size = to_number(digits, std::numeric_limits<std::int64_t>::max());
  return negative ? -size : size;
}

std::string must_be(const Setting& setting, std::string_view wanted) {
  const std::string text = to_text(setting.value);
  return std::format("{} must be {}, not {}", setting.key, wanted,
                     std::holds_alternative<std::string>(setting.value) ? quote(text) : text);
}

}  // namespace

std::string snake_case(std::string_view key) {
  std::string result;
  bool after_small_letter = false;
  for (const char c : trim(key)) {
    if (after_small_letter && c != to_lower(c)) result += '_';
    result += c == '-' ? '_' : to_lower(c);
    after_small_letter = c != to_upper(c);
  }
  return result;
}

void fail_at(std::string_view where, std::string_view message, ErrorCode code) {
  throw Error(std::format("{}{}{}", where, where.empty() ? "" : ": ", message), code);
}

std::string suggest_or_list(std::string_view word, std::span<const std::string_view> known) {
  const std::string suggestion = did_you_mean(word, known);
  return suggestion.empty() ? "; use " + join_words(known, "or") : suggestion;
}

std::string to_text(const SettingValue& value) {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::is_same_v<T, Duration>) {
          return format_duration(held);
        } else if constexpr (std::is_same_v<T, double>) {
          std::array<char, 400> text{};  // A unit can follow no exponent.
          std::to_chars(text.begin(), text.end(), held, std::chars_format::fixed);
          return std::string(text.data()) + (std::fmod(held, 1) == 0 ? ".0" : "");
        } else {
          return std::format("{}", held);
        }
      },
      value);
}

bool is_bare_number(const SettingValue& value) {
  return std::holds_alternative<double>(value) || to_integer(value).has_value();
}

const std::string& as_string(const Setting& setting) {
  if (const auto* text = std::get_if<std::string>(&setting.value)) return *text;
  throw Error(must_be(setting, "a string in quotes"));
}

bool as_bool(const Setting& setting) {
  constexpr std::array<std::string_view, 8> words{"false", "true", "no", "yes",
                                                  "off",   "on",   "0",  "1"};
  const auto word = std::ranges::find(words, snake_case(to_text(setting.value)));
  if (word == words.end()) throw Error(must_be(setting, "true or false"));
  return (word - words.begin()) % 2 == 1;
}

int as_count(const Setting& setting) {
  constexpr int most = std::numeric_limits<int>::max();
  const auto count = to_integer(setting.value);
  if (!count) throw Error(must_be(setting, "a whole number"));
  if (*count < 0) throw Error(must_be(setting, "0 or more"));
  if (*count > most) throw Error(must_be(setting, std::format("at most {}", most)));
  return static_cast<int>(*count);
}

Duration as_duration(const Setting& setting) {
  if (const auto* duration = std::get_if<Duration>(&setting.value)) return *duration;
  if (const auto count = to_integer(setting.value)) {
    constexpr std::int64_t most = max_duration / std::chrono::milliseconds(1);
    if (*count > most || *count < -most) throw Error(must_be(setting, "from 0 to 50 years"));
    return std::chrono::milliseconds(*count);
  }
  if (const auto* text = std::get_if<std::string>(&setting.value)) return parse_duration(*text);
  throw Error(must_be(setting, "a duration with a unit, such as 5s"));
}

std::size_t as_choice(const Setting& setting, std::span<const std::string_view> choices) {
  const std::string word = snake_case(to_text(setting.value));
  const auto choice = std::ranges::find(choices, word);
  if (choice != choices.end()) return static_cast<std::size_t>(choice - choices.begin());
  throw Error(must_be(setting, join_words(choices, "or")) + did_you_mean(word, choices));
}

}  // namespace mainspring::detail
