#pragma once

#include "model/table.hpp"

#include <format>
#include <iterator>
#include <string>

/// The pieces of a generated header. Inside them `Self` is the class, and `method_N` and `field_N`
/// are its members, as numbered in its Table.
namespace mainspring::codegen {

class Code {
 public:
  template <class... Arguments>
  void line(std::format_string<Arguments...> format, Arguments&&... arguments) {
    std::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }
  void blank() { text_ += '\n'; }

  [[nodiscard]] std::string take() && { return std::move(text_); }

 private:
  std::string text_;
};

/// `name` with `_` for all that an identifier cannot hold, and after a reserved word.
std::string identifier_of(std::string name);
/// A string literal in ASCII that holds any bytes.
std::string string_literal(std::string_view text);
/// One for a compiler's message, where Clang allows no numeric escape. Other bytes become `?`.
std::string message_literal(std::string text);
/// An expression of type reflect::Value.
std::string value_of(const Value& value);
/// An initialiser of a reflect::Location.
std::string location_of(const Place& place);
/// How a member's class is named from outside.
std::string owner_of(const Table& table, const Class& owner);

/// `template <...>` for a specialisation on the table's class.
inline std::string template_head(const Table& table) {
  return "template <" + table.type->template_parameters + ">";
}

/// Inside a template these need `typename` and `template`.
std::string result_type(const Table& table, std::size_t method);
std::string parameter_type(const Table& table, std::size_t method, std::size_t parameter);

void emit_members(Code& code, const Table& table);
void emit_shapes(Code& code, const Table& table, const Unit& unit);
void emit_subclass(Code& code, const Table& table);
void emit_table(Code& code, const Table& table, const Unit& unit);

}  // namespace mainspring::codegen
