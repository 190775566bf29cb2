#pragma once

#include <mainspring/error.hpp>
#include "model/model.hpp"
#include "scan/lexer.hpp"

#include <optional>
#include <span>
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
  std::vector<Token> rest;
};

/// Splits what stands between `[[` and `]]`. The result points into `text`. Throws ParseError.
std::vector<ParsedAttribute> parse_attribute_list(std::string_view text);

/// Reads `(key = value, value, ...)`, or nothing. Throws ParseError.
std::vector<ParsedArgument> parse_arguments(std::span<const Token> tokens);

}  // namespace mainspring::codegen
