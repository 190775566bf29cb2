#pragma once

#include "scan/lexer.hpp"

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mainspring::codegen {

/// One attribute between `[[` and `]]`.
struct Site {
  /// With its namespace, whether written or taken from a `using` prefix.
  std::string name;
  /// From its name to the end of its arguments.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// The tokens `using`, namespace and `:` at the start of its list, if there are any.
  std::vector<Token> prefix{};
  bool in_macro = false;
  /// Its list does not end as it should. Clang may drop it without a word.
  bool is_malformed = false;
};

struct Directive {
  /// "include", "if" and so on.
  std::string_view name;
  std::size_t offset;
  std::vector<Token> operands;

  [[nodiscard]] bool opens_conditional() const { return name.starts_with("if"); }
};

/// What can be told about a file without preprocessing it. It points into the file's text.
struct Outline {
  std::vector<Site> sites;
  std::vector<Directive> directives;
};

Outline outline_of(std::string_view text);

/// False only if `text` has no attribute. Much faster than `outline_of`.
bool may_have_attributes(std::string_view text);

enum class AttributeKind {
  own,       ///< Mainspring's, or in a namespace that the user named.
  misspelt,  ///< Close to one of those.
  unknown,   ///< No attribute at all, unless it is or starts with a macro.
  foreign,   ///< The standard's or a vendor's.
};

/// Whether it starts with a word in capitals. Such a name is judged by what it expands to.
bool may_be_macro(std::string_view name);

AttributeKind classify(std::string_view name, std::span<const std::string> user_namespaces);

/// The attributes in `text` whose namespace is neither a vendor's nor one that the user named.
std::set<std::string> unread_attributes(std::string_view text,
                                        std::span<const std::string> user_namespaces);

/// Says that a misspelt or unknown attribute does not exist, and what may have been meant.
std::string describe_unknown(std::string_view name, std::span<const std::string> user_namespaces);

/// "async" for "mainspring::async".
std::string_view without_own_namespace(std::string_view name);

}  // namespace mainspring::codegen
