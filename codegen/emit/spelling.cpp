#include "emit/parts.hpp"

#include <cmath>
#include <limits>

namespace mainspring::codegen {
namespace {

std::string integer_of(std::int64_t value) {
  // The least one has no literal.
  return value == std::numeric_limits<std::int64_t>::min() ? "INT64_MIN" : std::to_string(value);
}

struct ValueSpeller {
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::int64_t value) const {
    return fmt::format("std::int64_t{{{}}}", integer_of(value));
  }
  std::string operator()(double value) const {
    if (!std::isfinite(value)) {
      return std::isnan(value) ? "__builtin_nan(\"\")"
             : value < 0       ? "-__builtin_inf()"
                               : "__builtin_inf()";
    }
    const std::string text = fmt::format("{}", value);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  std::string operator()(Duration value) const {
    return fmt::format("std::chrono::nanoseconds{{{}}}", integer_of(value.count()));
  }
  std::string operator()(const std::string& value) const {
    return fmt::format("std::string_view{{{}, {}}}", quoted(value), value.size());
  }
};

}  // namespace

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool would_be_trigraph = c == '?' && literal.back() == '?';
    if (c == '"' || c == '\\' || would_be_trigraph) {
      literal.append({'\\', c});
    } else if (byte < ' ' || byte > '~') {
      literal += fmt::format("\\{:03o}", byte);
    } else {
      literal += c;
    }
  }
  return literal + '"';
}

std::string value_of(const Value& value) { return std::visit(ValueSpeller(), value); }

std::string location_of(const Place& place) {
  if (place.source == nullptr) return "{}";
  return fmt::format("{{{}, {}, {}}}", quoted(place.source->path()), place.line(), place.column());
}

std::string owner_of(const Table& table, const Class& owner) {
  // A base that depends on a template's parameters is found by its injected name.
  const bool is_named =
      !owner.spelling.empty() && (&owner == table.type || owner.template_parameters.empty());
  return is_named ? owner.spelling : table.type->spelling + "::" + owner.short_name;
}

std::string result_type(const Table& table, std::size_t method) {
  return fmt::format("{}Members::method_{}::Result", table.is_template() ? "typename " : "",
                     method);
}

std::string parameter_type(const Table& table, std::size_t method, std::size_t parameter) {
  return table.is_template()
             ? fmt::format("typename Members::method_{}::template Parameter<{}>", method, parameter)
             : fmt::format("Members::method_{}::Parameter<{}>", method, parameter);
}

}  // namespace mainspring::codegen
