#include "scan/bound_type.hpp"

#include "scan/type_reader.hpp"

#include <algorithm>
#include <charconv>

namespace mainspring::codegen {
namespace {

constexpr std::string_view parameter_prefix = "type-parameter-0-";

// A template may derive from ever larger instances of itself.
constexpr int deepest_identity = 6;

std::string canonical_text(CXType type) {
  if (type.kind == CXType_Invalid) return {};
  return take(clang_getTypeSpelling(clang_getUnqualifiedType(clang_getCanonicalType(type))));
}

bool is_open(CXType type, CXCursor declaration) {
  return type.kind == CXType_Unexposed || type.kind == CXType_Dependent ||
         canonical_text(type).contains("type-parameter-") ||
         kind_of(clang_getCursorSemanticParent(declaration)) == CXCursor_ClassTemplate;
}

std::string unqualified_identity(const BoundType& bound, int depth) {
  const CXType type = clang_getCanonicalType(bound.type);
  if (const auto index = bound.parameter()) {
    if (!bound.bindings) return '$' + std::to_string(*index);
    return *index < bound.bindings->size() ? (*bound.bindings)[*index].identity(depth) : "?";
  }
  if (type.kind == CXType_Pointer || type.kind == CXType_LValueReference ||
      type.kind == CXType_RValueReference) {
    const std::string target =
        BoundType{clang_getPointeeType(type), bound.bindings}.identity(depth);
    if (target.ends_with('&')) return "?";
    return target + (type.kind == CXType_Pointer           ? "*"
                     : type.kind == CXType_LValueReference ? "&"
                                                           : "&&");
  }
  const CXCursor declaration = clang_getTypeDeclaration(type);
  const Bindings arguments = bound.arguments();
  const auto is_type = [](const BoundType& a) { return a.type.kind != CXType_Invalid; };
  if (is_class(declaration) && !is_class(clang_getCursorSemanticParent(declaration)) &&
      depth < deepest_identity && !arguments->empty() &&
      (type.kind != CXType_Record || std::all_of(arguments->begin(), arguments->end(), is_type))) {
    std::string text = qualified_name(declaration) + '<';
    for (const BoundType& argument : *arguments) text += argument.identity(depth + 1) + ',';
    return text + '>';
  }
  return is_open(type, declaration) ? "?" : canonical_text(type);
}

}  // namespace

std::optional<std::size_t> BoundType::parameter() const {
  const std::string text = canonical_text(type);
  if (!text.starts_with(parameter_prefix)) return std::nullopt;
  std::size_t index = 0;
  const char* end = text.data() + text.size();
  const std::string_view rest(
      std::from_chars(text.data() + parameter_prefix.size(), end, index).ptr, end);
  return rest.empty() || rest == "..." ? std::optional(index) : std::nullopt;
}

BoundType BoundType::resolved() const {
  const auto index = parameter();
  const bool is_bound = index && bindings && *index < bindings->size();
  return is_bound && clang_isConstQualifiedType(type) == 0 ? (*bindings)[*index] : *this;
}

std::vector<BoundType> BoundType::expanded() const {
  // A class template's pack is its last parameter.
  std::optional<std::size_t> pack;
  const std::string text = canonical_text(type);
  for (auto at = text.find(parameter_prefix); at != std::string::npos;
       at = text.find(parameter_prefix, at + 1)) {
    std::size_t index = 0;
    std::from_chars(text.data() + at + parameter_prefix.size(), text.data() + text.size(), index);
    pack = std::max(pack.value_or(0), index);
  }
  if (!pack || !bindings) return {*this};
  std::vector<BoundType> elements;
  for (std::size_t i = *pack; i < bindings->size(); ++i) {
    auto one = std::make_shared<std::vector<BoundType>>(*bindings);
    (*one)[*pack] = (*bindings)[i];
    elements.push_back(BoundType{type, std::move(one)}.resolved());
  }
  return elements;
}

Bindings BoundType::arguments() const {
  const CXType canonical = clang_getCanonicalType(type);
  std::vector<BoundType> all;
  for (int i = 0; i < clang_Type_getNumTemplateArguments(canonical); ++i) {
    const BoundType argument{
        clang_Type_getTemplateArgumentAsType(canonical, static_cast<unsigned>(i)), bindings};
    const bool is_pack = canonical_text(argument.type).ends_with("...");
    const auto elements = is_pack ? argument.expanded() : std::vector{argument.resolved()};
    all.insert(all.end(), elements.begin(), elements.end());
  }
  return std::make_shared<const std::vector<BoundType>>(std::move(all));
}

std::string BoundType::identity(int depth) const {
  if (type.kind == CXType_Invalid) return "?";
  const std::string text = unqualified_identity(*this, depth);
  const bool adds_const = clang_isConstQualifiedType(clang_getCanonicalType(type)) != 0 &&
                          !text.ends_with(" const") && !text.ends_with('&');
  return adds_const ? text + " const" : text;
}

std::string BoundType::spelling(int depth) const {
  if (type.kind == CXType_Invalid || depth == deepest_identity) return {};
  const CXType canonical = clang_getCanonicalType(type);
  const CXCursor declaration = clang_getTypeDeclaration(canonical);
  if (!is_open(canonical, declaration)) {
    // Clang prints an argument of class type without its namespace.
    const std::string text = spelling_of(canonical);
    return !text.contains('{') ? text : "";
  }
  if (kind_of(declaration) != CXCursor_ClassTemplate ||
      clang_isConstQualifiedType(canonical) != 0 ||
      is_class(clang_getCursorSemanticParent(declaration))) {
    return {};
  }
  std::string list;
  for (const Bindings all = arguments(); const BoundType& argument : *all) {
    const std::string text = argument.spelling(depth + 1);
    if (text.empty()) return {};
    list += (list.empty() ? "" : ", ") + text;
  }
  return "::" + qualified_name(declaration) + '<' + list + '>';
}

}  // namespace mainspring::codegen
