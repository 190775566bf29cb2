#pragma once

#include "model/diagnostics.hpp"
#include "model/model.hpp"
#include "scan/attribute_parser.hpp"
#include "scan/clang.hpp"

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace mainspring::codegen {

/// An argument that only the compiler can evaluate.
struct Constant {
  std::string expression;
  /// The closing brace of the class in whose scope it is written.
  Place scope_end;
  /// Where the value goes: `(*annotations)[annotation].arguments[argument]`.
  Annotations* annotations;
  std::size_t annotation;
  std::size_t argument;

  [[nodiscard]] Argument& target() const { return (*annotations)[annotation].arguments[argument]; }
};

/// What Clang attached the respelt attributes to.
struct FoundAnnotations {
  /// By the id of the class, method or field.
  std::unordered_map<std::string, Annotations> by_id;
  std::vector<Constant> constants;
  /// The marks that were attached to anything at all.
  std::set<std::size_t> attached;
  /// The definitions of the classes that have an annotation or an annotated member, in order.
  std::vector<CXCursor> annotated_classes;
  /// The ids of the class templates that have a specialisation.
  std::set<std::string> specialised;

  struct InputClass {
    CXCursor definition;
    /// How many of `annotated_classes` come before it.
    std::size_t preceded_by;
  };
  /// The classes that the input defines, in order.
  std::vector<InputClass> input_classes;
};

/// Reports attributes that are malformed, unknown, or on something that cannot have them.
FoundAnnotations read_annotations(const TranslationUnit& unit, const Overlay& overlay,
                                  const Source& input, Diagnostics& diagnostics);

}  // namespace mainspring::codegen
