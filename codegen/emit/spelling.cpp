#include "emit/parts.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

namespace mainspring::codegen {
namespace {

// Keywords, and macros that compilers and the C library define.
constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class "
    "compl concept const const_cast consteval constexpr constinit continue co_await co_return "
    "co_yield decltype default delete do double dynamic_cast else enum errno explicit export "
    "extern false float for friend goto if inline int linux long mutable namespace new noexcept "
    "not not_eq nullptr operator or or_eq private protected public register reinterpret_cast "
    "requires return short signed sizeof static static_assert static_cast stderr stdin stdout "
    "struct switch template this thread_local throw true try typedef typeid typename union unix "
    "unsigned using virtual void volatile wchar_t while xor xor_eq ";

std::string integer_of(std::int64_t value) {
  // The least one has no literal.
  return value == std::numeric_limits<std::int64_t>::min() ? "INT64_MIN" : std::to_string(value);
}

struct ValueSpeller {
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::int64_t value) const {
    return std::format("std::int64_t{{{}}}", integer_of(value));
  }
  std::string operator()(double value) const {
    if (!std::isfinite(value)) {
      return std::isnan(value) ? "__builtin_nan(\"\")"
             : value < 0       ? "-__builtin_inf()"
                               : "__builtin_inf()";
    }
    return detail::to_text(value);
  }
  std::string operator()(Duration value) const {
    return std::format("std::chrono::nanoseconds{{{}}}", integer_of(value.count()));
  }
  std::string operator()(const std::string& value) const {
    return std::format("std::string_view{{{}, {}}}", string_literal(value), value.size());
  }
};

}  // namespace

std::string identifier_of(std::string name) {
  using detail::is_digit, detail::is_letter;
  std::ranges::replace_if(name, [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  if (name.empty() || is_digit(name.front())) name.insert(0, 1, '_');
  return reserved_words.contains(' ' + name + ' ') ? name + '_' : name;
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool would_be_trigraph = c == '?' && literal.back() == '?';
    if (c == '"' || c == '\\' || would_be_trigraph) {
      literal.append({'\\', c});
    } else if (byte < ' ' || byte > '~') {
      literal += std::format("\\{:03o}", byte);
    } else {
      literal += c;
    }
  }
  return literal + '"';
}

std::string message_literal(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return string_literal(text);
}

std::string value_of(const Value& value) { return std::visit(ValueSpeller(), value); }

std::string location_of(const Place& place) {
  if (place.source == nullptr) return "{}";
  return std::format("{{{}, {}, {}}}", string_literal(place.source->path()), place.line(),
                     place.column());
}

std::string owner_of(const Table& table, const Class& owner) {
  // A base that depends on a template's parameters is found by its injected name.
  const bool is_named =
      !owner.spelling.empty() && (&owner == table.type || owner.template_parameters.empty());
  return is_named ? owner.spelling : table.type->spelling + "::" + owner.short_name;
}

std::string result_type(const Table& table, std::size_t method) {
  return std::format("{}Members::method_{}::Result", table.is_template() ? "typename " : "",
                     method);
}

std::string parameter_type(const Table& table, std::size_t method, std::size_t parameter) {
  return table.is_template()
             ? std::format("typename Members::method_{}::template Parameter<{}>", method, parameter)
             : std::format("Members::method_{}::Parameter<{}>", method, parameter);
}

}  // namespace mainspring::codegen
