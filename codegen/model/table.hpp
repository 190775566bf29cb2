#pragma once

#include "model/model.hpp"

namespace mainspring::codegen {

/// A member as a class has it: with the annotations and the access that it inherits.
template <class Declared>
struct Inherited {
  const Declared* declared;
  const Class* owner;
  Annotations annotations;
  Access access;

  const Declared* operator->() const { return declared; }
  /// "Mailer::send".
  [[nodiscard]] std::string title() const { return owner->name + "::" + declared->name; }
};

struct TableMethod : Inherited<Method> {
  /// Also where it overrides a method of a dependent base without saying so.
  bool is_virtual = false;
  /// An unrelated base with a virtual method that an override of this one would override too.
  const Class* rival = nullptr;

  [[nodiscard]] const Annotation* async() const { return find(annotations, "async"); }
  /// The annotation for which the subclass overrides it: `async`, or else one that wraps.
  [[nodiscard]] const Annotation* overridden_for() const {
    const auto wrapping = std::ranges::find(annotations, true, &Annotation::wraps);
    return async() != nullptr || wrapping == annotations.end() ? async() : &*wrapping;
  }
  [[nodiscard]] bool is_durable() const {
    const Argument* durable = async() != nullptr ? async()->find("durable") : nullptr;
    return durable != nullptr && durable->value == Value(true);
  }
};

using TableField = Inherited<Field>;

/// All that is generated for one class. It points into a Unit.
struct Table {
  const Class* type = nullptr;
  Annotations annotations{};
  std::vector<TableMethod> methods{};
  std::vector<TableField> fields{};
  /// Direct and indirect, a virtual one once.
  std::vector<Base> bases{};
  bool is_abstract = false;

  /// Of a component: the types that its constructor takes by reference.
  std::vector<Type> needs{};
  /// Why no constructor can be chosen, or nothing.
  std::string constructor_problem{};
  /// The spellings of the structs and enumerations that its durable calls store.
  std::vector<std::string> shapes{};

  [[nodiscard]] bool is_template() const { return !type->template_parameters.empty(); }
  /// Whether the class, or that base of it, depends on its template's parameters.
  [[nodiscard]] bool is_dependent(const Class* owner) const {
    return is_template() && (owner == type || owner->spelling.empty());
  }
  /// Whether the class holds that base more than once.
  [[nodiscard]] bool is_repeated(const Class* base) const {
    return std::count_if(bases.begin(), bases.end(), [&](auto& b) { return b.type == base; }) > 1;
  }
  [[nodiscard]] bool is_component() const { return find(annotations, "component") != nullptr; }
  [[nodiscard]] bool is_in_group() const {
    return is_component() && !is_abstract && !is_template();
  }
  [[nodiscard]] bool has_async() const { return std::ranges::any_of(methods, &TableMethod::async); }
  [[nodiscard]] bool has_overrides() const {
    return std::ranges::any_of(methods, &TableMethod::overridden_for);
  }
  [[nodiscard]] bool has_subclass() const { return !is_abstract && has_overrides(); }
};

}  // namespace mainspring::codegen
