#include "scan/annotation_reader.hpp"

#include <algorithm>
#include <format>

namespace mainspring::codegen {
namespace {

Place inside(const Place& whole, ParseError::Range range) {
  return {whole.source, whole.offset + range.offset, range.length};
}

bool is_member(CXCursor cursor) {
  const CXCursorKind kind = kind_of(cursor);
  const bool may_be = kind == CXCursor_CXXMethod || kind == CXCursor_FunctionTemplate ||
                      kind == CXCursor_FieldDecl || kind == CXCursor_VarDecl;
  return may_be && is_class(clang_getCursorSemanticParent(cursor)) &&
         clang_getTemplateCursorKind(cursor) != CXCursor_Constructor;
}

bool is_instantiation(CXCursor cursor) {
  return is_class(cursor) && !is_null(clang_getSpecializedCursorTemplate(cursor)) &&
         clang_equalCursors(body_of(cursor), cursor) == 0;
}

class Reader {
 public:
  Reader(const TranslationUnit& unit, const Overlay& overlay, const Source& input,
         Diagnostics& diagnostics)
      : unit_(unit), overlay_(overlay), input_(input), diagnostics_(diagnostics) {}

  FoundAnnotations run() && {
    visit(unit_.root());
    return std::move(found_);
  }

 private:
  void visit(CXCursor declaration) {
    if (is_class(declaration) && clang_isCursorDefinition(declaration) != 0 &&
        unit_.name_place(declaration).source == &input_ && !is_instantiation(declaration) &&
        clang_Cursor_isAnonymousRecordDecl(declaration) == 0) {
      found_.input_classes.push_back({declaration, found_.annotated_classes.size()});
    }
    if (const CXCursor pattern = clang_getSpecializedCursorTemplate(declaration);
        is_class(pattern) && !is_instantiation(declaration)) {
      found_.specialised.insert(id_of(pattern));
    }
    for (const CXCursor child : children_of(declaration)) {
      if (kind_of(child) == CXCursor_AnnotateAttr) {
        read(child, declaration);
      } else if (clang_isDeclaration(kind_of(child)) != 0) {
        visit(child);
      }
    }
  }

  void read(CXCursor attribute, CXCursor declaration) {
    const std::string text = name_of(attribute);
    const auto label = overlay_.read_label(text);
    if (!label) return;
    found_.attached.insert(label->mark);
    // An instantiation repeats its template's attributes.
    if (is_instantiation(declaration)) return;

    const Overlay::Mark& mark = overlay_.marks()[label->mark];
    const Place place =
        mark.site->in_macro ? unit_.place_of(clang_getCursorLocation(attribute)) : mark.place();
    // A definition repeats the attributes of its declaration, and may write them again.
    const std::string id = id_of(declaration);
    const Place declared_at = unit_.name_place(declaration);
    const auto [first, is_new] =
        first_written_.try_emplace(id + std::string(label->text), declared_at);
    if (!is_new && first->second != declared_at) return;

    try {
      for (const ParsedAttribute& parsed : parse_attribute_list(label->text)) {
        if (accepts(parsed.name, place, declaration)) {
          add(parsed.name, parse_arguments(parsed.rest), place, declaration);
        }
      }
    } catch (const ParseError& error) {
      diagnostics_.error(place_of_fault(place), error.what());
    }
  }

  bool accepts(const std::string& name, const Place& place, CXCursor declaration) {
    const AttributeKind kind = classify(name, overlay_.user_namespaces());
    // With its macros expanded, a namespace in capitals is just another vendor's.
    const bool is_vendors = kind == AttributeKind::unknown && name.contains("::");
    if (kind == AttributeKind::foreign || is_vendors) return false;
    if (kind != AttributeKind::own) {
      diagnostics_.error({place.source, place.offset, std::min(place.length, name.size())},
                         describe_unknown(name, overlay_.user_namespaces()));
      return false;
    }
    if (!is_class(declaration) && !is_member(declaration)) {
      const bool is_function = kind_of(declaration) == CXCursor_FunctionDecl;
      diagnostics_
          .error(place, std::format("[[{}]] cannot be on '{}', which is not a class, an ordinary "
                                    "method or a data member",
                                    name, name_of(declaration)))
          .note(is_function
                    ? "make it a method of a class, or pass it to app.schedule or app.submit"
                    : "move the attribute, or remove it");
      return false;
    }
    if (const CXCursor owner = scope_of(declaration); is_instantiation(owner)) {
      // A specialised member also repeats the attributes of the template's.
      if (is_inside(place, body_of(owner))) {
        return false;
      }
      diagnostics_
          .error(place, std::format("[[{}]] cannot be on a member of just one instance of '{}'",
                                    name, name_of(owner)))
          .note("annotate it in the template, or specialise the whole class");
      return false;
    }
    const Place scope = unit_.name_place(scope_of(declaration));
    if (place.source == &input_ && scope.source != &input_) {
      diagnostics_
          .error(place, std::format("[[{}]] would have no effect here, because a class's table is "
                                    "generated from the file that defines the class",
                                    name))
          .note(scope, "move the attribute into this class");
      return false;
    }
    return true;
  }

  [[nodiscard]] bool is_inside(const Place& place, CXCursor cursor) const {
    const Place whole = unit_.extent_of(cursor);
    return place.source == whole.source && place.offset >= whole.offset &&
           place.offset < whole.offset + whole.length;
  }

  static CXCursor scope_of(CXCursor declaration) {
    return clang_getCursorDefinition(
        is_class(declaration) ? declaration : clang_getCursorSemanticParent(declaration));
  }

  // Clang hands over the attribute after expanding its macros, so places come from reading it again
  // as it was written.
  static std::vector<ParsedArgument> as_written(const Place& place) {
    const std::vector<ParsedAttribute> list = parse_attribute_list(place.text());
    if (list.size() != 1) return {};
    return parse_arguments(list.front().rest);
  }

  static Place place_of_fault(const Place& place) {
    try {
      as_written(place);
      return place;
    } catch (const ParseError& error) {
      return inside(place, error.range());
    }
  }

  void add(const std::string& name, std::vector<ParsedArgument> arguments, const Place& place,
           CXCursor declaration) {
    std::vector<ParsedArgument> written;
    try {
      written = as_written(place);
    } catch (const ParseError&) {
      written.clear();  // It makes sense only once it is preprocessed.
    }
    const bool is_traceable = written.size() == arguments.size();

    const CXCursor owner = scope_of(declaration);
    if (!is_null(owner) && owners_.insert(id_of(owner)).second) {
      found_.annotated_classes.push_back(owner);
    }
    Annotations& annotations = found_.by_id[id_of(declaration)];
    Annotation annotation{std::string(without_own_namespace(name)), {}, place};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      ParsedArgument& argument = arguments[i];
      annotation.arguments.push_back(
          {std::move(argument.key), argument.value.value_or(false),
           is_traceable ? inside(place, written[i].key_range) : place,
           is_traceable ? inside(place, written[i].value_range) : place});
      if (argument.value) continue;
      const Place scope = unit_.extent_of(owner);
      found_.constants.push_back({std::move(argument.expression),
                                  {scope.source, scope.offset + scope.length - 1, 1},
                                  &annotations,
                                  annotations.size(),
                                  i});
    }
    annotations.push_back(std::move(annotation));
  }

  const TranslationUnit& unit_;
  const Overlay& overlay_;
  const Source& input_;
  Diagnostics& diagnostics_;
  FoundAnnotations found_;
  std::unordered_map<std::string, Place> first_written_;
  std::set<std::string> owners_;
};

}  // namespace

FoundAnnotations read_annotations(const TranslationUnit& unit, const Overlay& overlay,
                                  const Source& input, Diagnostics& diagnostics) {
  return Reader(unit, overlay, input, diagnostics).run();
}

}  // namespace mainspring::codegen
