#pragma once

#include <string_view>
#include <vector>

namespace mainspring::codegen {

struct Token {
  enum class Kind {
    identifier,
    number,
    string,  ///< With its prefix and suffix.
    character,
    header_name,
    punctuation,  ///< One character, or `::`.
    directive_start,
    directive_end,
  };

  Kind kind;
  std::string_view text;
  std::size_t offset;

  [[nodiscard]] std::size_t end() const { return offset + text.size(); }
  [[nodiscard]] bool is(std::string_view wanted) const { return text == wanted; }
  /// 1 for an opening bracket of any shape, -1 for a closing one, else 0.
  [[nodiscard]] int nesting() const {
    if (is("(") || is("[") || is("{")) return 1;
    return is(")") || is("]") || is("}") ? -1 : 0;
  }
};

/// C++'s preprocessing tokens, which point into `text`. Any bytes are accepted.
std::vector<Token> tokenise(std::string_view text);

}  // namespace mainspring::codegen
