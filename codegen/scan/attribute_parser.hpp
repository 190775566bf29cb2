#pragma once

#include <mainspring/error.hpp>
#include "model/model.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mainspring::codegen {

struct ParsedArgument {
  std::string key;
  ParseError::Range key_range;
  ParseError::Range value_range;
  /// Empty if the value is no literal.
  std::optional<Value> value;
  /// Otherwise, C++ for the compiler to evaluate.
  std::string expression;
};

struct ParsedAttribute {
  std::string name;
  /// Everything after the name.
  ParseError::Range arguments_range;
};

/// Splits what stands between `[[` and `]]`. Throws ParseError.
std::vector<ParsedAttribute> parse_attribute_list(std::string_view text);

/// Reads `(key = value, value, ...)`, or nothing, at that range of `text`. Throws ParseError.
std::vector<ParsedArgument> parse_arguments(std::string_view text, ParseError::Range range);

}  // namespace mainspring::codegen
