#pragma once

#include "config/setting.hpp"
#include "model/source.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <string_view>
#include <vector>

/// What a scan learns about a file. A "spelling" is C++ that means the same in any scope.
namespace mainspring::codegen {

using Value = detail::SettingValue;

inline constexpr std::array<std::string_view, 6> built_in_attributes{
    "scheduled", "async", "component", "serial", "on_start", "on_stop"};

template <class Range>
bool contains(const Range& range, std::string_view word) {
  return std::ranges::contains(range, word);
}

struct Argument {
  /// Empty if it is positional.
  std::string key;
  Value value;
  Place key_place{};
  Place value_place{};
};

struct Annotation {
  /// Bare if it is built in.
  std::string name;
  std::vector<Argument> arguments{};
  Place place{};
  /// An argument has no value, which has been reported.
  bool is_incomplete = false;
  /// `--around` names it.
  bool wraps = false;

  [[nodiscard]] bool is_built_in() const { return contains(built_in_attributes, name); }
  [[nodiscard]] const Argument* find(std::string_view key) const {
    const auto found = std::ranges::find(arguments, key, &Argument::key);
    return found != arguments.end() ? &*found : nullptr;
  }
};

using Annotations = std::vector<Annotation>;

inline const Annotation* find(const Annotations& annotations, std::string_view name) {
  const auto found = std::ranges::find(annotations, name, &Annotation::name);
  return found != annotations.end() ? &*found : nullptr;
}

struct Type {
  enum class Kind {
    nothing,  ///< void
    character,
    number,  ///< bool too
    enumeration,
    record,
    pointer,
    lvalue_reference,
    rvalue_reference,
    array,
    function,
    dependent,
    other,
  };

  Kind kind = Kind::other;
  /// As the user wrote it, for messages.
  std::string written{};
  /// Without a top-level const.
  std::string spelling{};
  /// Of a record or enumeration: qualified, without template arguments or inline namespaces.
  std::string name{};
  /// What it points or refers to, its element, or its template's type arguments.
  std::vector<Type> parts{};
  bool is_const = false;
  bool is_incomplete = false;
  /// Also if its template is only declared, though a partial specialisation may define it.
  bool may_be_incomplete = false;
  /// Polymorphic and not final.
  bool can_slice = false;
  bool is_move_only = false;
  /// It has a `promise_type`.
  bool is_coroutine = false;

  [[nodiscard]] bool is_reference() const {
    return kind == Kind::lvalue_reference || kind == Kind::rvalue_reference;
  }
  [[nodiscard]] const Type& unreferenced() const { return is_reference() ? parts.front() : *this; }
  [[nodiscard]] bool is_awaitable() const { return name == "boost::asio::awaitable"; }
};

/// From the most open to the least.
enum class Access { public_, protected_, private_ };

struct Parameter {
  std::string name;
  Type type;
  Place place;
  bool has_default = false;
  /// For one of a virtual method: nothing in its type stops a copy from compiling.
  bool can_be_copied = false;
};

/// What methods and fields share.
struct Member {
  std::string name{};
  Place place{};
  Annotations annotations{};
  Access access = Access::public_;
  bool is_static = false;
};

struct Method : Member {
  enum class Qualifier { none, lvalue, rvalue };

  std::string id{};
  /// The ids of the methods that it directly overrides.
  std::vector<std::string> overrides{};
  std::vector<Parameter> parameters{};
  /// For comparing its parameters' types with another's, in this instance of its class. One with a
  /// `?` may be any type.
  std::vector<std::string> signature{};
  Type result{};
  /// The spelling of its type, such as "void (int) const".
  std::string function_type{};
  Qualifier qualifier = Qualifier::none;
  bool is_const = false;
  bool is_virtual = false;
  bool is_pure = false;
  bool is_final = false;
  bool is_noexcept = false;
  bool is_overloaded = false;
  bool is_operator = false;
  /// What stops a table from holding it ("a template"), or nothing.
  std::string obstacle{};

  /// " const &" and the like.
  [[nodiscard]] std::string qualifiers() const {
    return std::string(is_const ? " const" : "") + (qualifier == Qualifier::lvalue   ? " &"
                                                    : qualifier == Qualifier::rvalue ? " &&"
                                                                                     : "");
  }
};

struct Field : Member {
  Type type{};
  /// False for a reference, a bit-field or a thread_local.
  bool is_addressable = true;
  /// The class with async methods that it holds by value, if any.
  std::string async_class{};
};

/// Neither a copy, a move nor a deleted one.
struct Constructor {
  std::vector<Parameter> parameters;
  Place place;
  Access access;
};

struct Class;

struct Base {
  const Class* type;
  Access access;
  bool is_virtual;
  Place place;
  /// In a Table: the virtual base that it is, or is part of.
  const Class* shared_in = nullptr;
};

/// A class as it is declared, without what it inherits.
struct Class {
  /// Qualified: "shop::Orders".
  std::string name{};
  std::string short_name{};
  /// Empty for a base that only its derived class can name.
  std::string spelling{};
  /// Of a class template: "class T0, auto T1", as `spelling` uses them.
  std::string template_parameters{};
  /// The bases that are template parameters, as `spelling` has them.
  std::vector<std::string> parameter_bases{};
  Place place{};
  Annotations annotations{};
  std::vector<Base> bases{};
  std::vector<Method> methods{};
  std::vector<Field> fields{};
  std::vector<Constructor> constructors{};
  /// Why generated code cannot name it and what to do about that, or nothing.
  std::string obstacle{};
  /// Its members were read from a template, so their types may depend on its parameters.
  bool is_templated = false;
  /// A template computes one of its bases, at any depth, so the scan may have missed that.
  bool has_computed_base = false;
  /// If so, the annotated classes defined before it. They have only names and spellings.
  std::vector<const Class*> possible_bases{};
  bool is_final = false;
  bool is_abstract = false;
  bool is_system = false;
  bool declares_constructor = false;
  bool inherits_constructors = false;
};

/// The inside of a struct or enumeration, for durable calls.
struct Shape {
  struct Part {
    std::string name;
    Type type;
  };
  struct Enumerator {
    std::string name;
    /// Modulo 2 to the 64th.
    unsigned long long value;
  };

  bool is_enumeration = false;
  std::vector<Part> fields{};
  std::vector<Enumerator> enumerators{};
  /// Why it is not a plain struct ("has a constructor"), or nothing.
  std::string obstacle{};
};

struct Unit {
  const Source* input = nullptr;
  /// Where the input includes its own generated header, if it does.
  std::optional<Place> own_include{};
  /// Owns the classes, bases too.
  std::deque<Class> storage{};
  /// Owns what `Class::possible_bases` points to.
  std::deque<Class> named{};
  /// Those that the input defines or `--component` names, in order.
  std::vector<const Class*> classes{};
  /// By spelling.
  std::map<std::string, Shape> shapes{};
  std::vector<std::string> files_read{};
  /// As `reflect::Class` has them.
  std::vector<std::string> wrappers{};
  std::set<std::string> unread{};
};

}  // namespace mainspring::codegen
