#pragma once

#include "model/model.hpp"
#include "scan/lexer.hpp"

#include <optional>
#include <string>

/// The values of C++ literals. Each function throws ParseError, whose range is the token.
namespace mainspring::codegen {

/// An integer, a real number or a duration; nothing if it has a suffix of the user's.
std::optional<Value> number_value(const Token& token, bool negative = false);

std::string string_value(const Token& token);

}  // namespace mainspring::codegen
