#include "scan/class_reader.hpp"

#include "base/suggest.hpp"
#include "scan/bound_type.hpp"
#include "scan/type_reader.hpp"

#include <format>

namespace mainspring::codegen {
namespace {

Access access_of(CXCursor cursor) {
  const CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(cursor);
  if (access == CX_CXXPrivate) return Access::private_;
  return access == CX_CXXProtected ? Access::protected_ : Access::public_;
}

bool is_template(CXCursor cursor) {
  return kind_of(cursor) == CXCursor_ClassTemplate ||
         kind_of(cursor) == CXCursor_ClassTemplatePartialSpecialization;
}

// The declaration without its body, its attributes or its parameters' defaults.
std::string head_of(CXCursor cursor) {
  const std::unique_ptr<void, void (*)(void*)> policy(clang_getCursorPrintingPolicy(cursor),
                                                      clang_PrintingPolicy_dispose);
  for (const auto property : {CXPrintingPolicy_TerseOutput, CXPrintingPolicy_PolishForDeclaration,
                              CXPrintingPolicy_SuppressInitializers}) {
    clang_PrintingPolicy_setProperty(policy.get(), property, 1);
  }
  return take(clang_getCursorPrettyPrinted(cursor, policy.get()));
}

bool is_in_template(CXCursor cursor) {
  return is_class(cursor) &&
         (is_template(cursor) || is_in_template(clang_getCursorSemanticParent(cursor)));
}

std::string why_unnameable(CXCursor cursor) {
  if (kind_of(cursor) == CXCursor_ClassTemplatePartialSpecialization) {
    return "it is a partial specialisation; derive an ordinary class from it, in another header";
  }
  for (; is_class(cursor); cursor = clang_getCursorSemanticParent(cursor)) {
    const CXCursor scope = clang_getCursorSemanticParent(cursor);
    if (clang_Cursor_isAnonymous(cursor) != 0) return "it has no name; give it one";
    if (is_template(scope)) return "it is nested in a template; move it out";
    if (is_class(scope) && access_of(cursor) != Access::public_) {
      return std::format("'{}' is not public in '{}'; make it so", name_of(cursor), name_of(scope));
    }
  }
  return {};
}

std::string why_uncallable(CXCursor method, const std::string& head) {
  const CXType type = clang_getCursorType(method);
  if (kind_of(method) == CXCursor_FunctionTemplate) return "a template";
  if (clang_CXXMethod_isDeleted(method) != 0) return "deleted";
  if (clang_Cursor_isVariadic(method) != 0) return "variadic";
  for (const CXCursor parameter : parameters_of(method)) {
    if (spelling_of(clang_getCursorType(parameter)).ends_with("...")) return "variadic";
  }
  if (head.contains("(this ")) return "declared with an explicit 'this'";
  if (clang_getCanonicalType(clang_getCursorResultType(method)).kind == CXType_Auto &&
      !is_in_template(clang_getCursorSemanticParent(method))) {
    return "declared 'auto' but not defined here";
  }
  if (clang_Type_getCXXRefQualifier(type) == CXRefQualifier_RValue) return "qualified with &&";
  if (head.contains("consteval ")) return "consteval";
  if (head.find(" volatile", head.rfind(')')) != std::string::npos) return "volatile";
  if (head.contains(" requires ")) return "constrained by 'requires'";
  return {};
}

class ClassReader {
 public:
  ClassReader(const TranslationUnit& parsed, const FoundAnnotations& found, Unit& unit)
      : parsed_(parsed), found_(found), unit_(unit) {}

  /// `instance` is the one that `body` stands for, if that is part of a template.
  Class* read(CXCursor body, const BoundType* instance = nullptr) {
    const std::string key = id_of(body) + (instance != nullptr ? instance->identity() : "");
    if (const auto known = by_key_.find(key); known != by_key_.end()) return known->second;
    if (!open_.insert(key).second || open_.size() > deepest_bases) return nullptr;

    Class& type = unit_.storage.emplace_back();
    const Bindings arguments = instance != nullptr ? instance->arguments() : nullptr;
    name(type, body, arguments, 'T');
    type.annotations = annotations_of(body);
    type.is_abstract = clang_CXXRecord_isAbstract(body) != 0;
    type.is_system = clang_Location_isInSystemHeader(clang_getCursorLocation(body)) != 0;
    std::unordered_map<std::string, int> uses;
    for (const CXCursor child : children_of(body)) {
      read_member(type, child, arguments);
      if (clang_isDeclaration(kind_of(child)) != 0) ++uses[name_of(child)];
    }
    for (Method& method : type.methods) method.is_overloaded = uses[method.name] > 1;
    open_.erase(key);
    return by_key_[key] = &type;
  }

  /// Those of the first `count` annotated classes that generated code can name.
  std::vector<const Class*> name_annotated(std::size_t count) {
    while (unit_.named.size() < count) {
      const CXCursor body = found_.annotated_classes[unit_.named.size()];
      name(unit_.named.emplace_back(), body, nullptr, 'U');
    }
    std::vector<const Class*> classes;
    for (std::size_t i = 0; i < count; ++i) {
      if (unit_.named[i].obstacle.empty()) classes.push_back(&unit_.named[i]);
    }
    return classes;
  }

 private:
  static constexpr std::size_t deepest_bases = 1024;

  // A template's parameters are named `letter` and a number.
  void name(Class& type, CXCursor body, const Bindings& arguments, char letter) const {
    type.place = parsed_.name_place(body);
    type.name = qualified_name(body);
    type.short_name = name_of(body);
    type.obstacle = why_unnameable(body);
    type.is_templated = is_in_template(body);
    if (!type.is_templated) {
      type.spelling = spelling_of(clang_getCursorType(body));
      if (clang_Type_getNumTemplateArguments(clang_getCursorType(body)) > 0) {
        type.name = take(clang_getTypeSpelling(clang_getCursorType(body)));
      }
    } else if (!arguments && type.obstacle.empty()) {
      name_template(type, body, letter);
    }
  }

  static void name_template(Class& type, CXCursor body, char letter) {
    std::string arguments;
    int count = 0;
    for (const CXCursor child : children_of(body)) {
      const CXCursorKind kind = kind_of(child);
      const char* sort = kind == CXCursor_TemplateTypeParameter       ? "class"
                         : kind == CXCursor_NonTypeTemplateParameter  ? "auto"
                         : kind == CXCursor_TemplateTemplateParameter ? "template <class...> class"
                                                                      : nullptr;
      if (sort == nullptr) continue;
      const char* dots = head_of(child).ends_with("..." + name_of(child)) ? "..." : "";
      const char* comma = count > 0 ? ", " : "";
      type.template_parameters += std::format("{}{}{} {}{}", comma, sort, dots, letter, count);
      arguments += std::format("{}{}{}{}", comma, letter, count++, dots);
    }
    type.spelling = std::format("::{}<{}>", type.name, arguments);
  }

  void read_member(Class& type, CXCursor member, const Bindings& arguments) {
    const CXCursorKind kind = kind_of(member);
    const CXCursorKind templated = clang_getTemplateCursorKind(member);
    if (kind == CXCursor_CXXBaseSpecifier) {
      read_base(type, member, arguments);
    } else if (kind == CXCursor_CXXMethod || templated == CXCursor_CXXMethod) {
      type.methods.push_back(read_method(member, arguments));
    } else if (kind == CXCursor_FieldDecl || kind == CXCursor_VarDecl) {
      type.fields.push_back(read_field(member));
    } else if (clang_Cursor_isAnonymousRecordDecl(member) != 0) {
      for (const CXCursor inner : children_of(member)) read_member(type, inner, arguments);
    } else if (kind == CXCursor_Constructor || templated == CXCursor_Constructor) {
      type.declares_constructor = true;
      if (clang_CXXConstructor_isCopyConstructor(member) == 0 &&
          clang_CXXConstructor_isMoveConstructor(member) == 0 &&
          clang_CXXMethod_isDeleted(member) == 0) {
        type.constructors.push_back(
            {read_parameters(member), parsed_.name_place(member), access_of(member)});
      }
    } else if (kind == CXCursor_UsingDeclaration) {
      type.inherits_constructors |= name_of(member) == type.short_name;
    } else if (kind == CXCursor_CXXFinalAttr ||
               (kind == CXCursor_Destructor && has_child(member, CXCursor_CXXFinalAttr))) {
      type.is_final = true;
    }
  }

  void read_base(Class& type, CXCursor specifier, const Bindings& arguments) {
    const BoundType written{clang_getCanonicalType(clang_getCursorType(specifier)), arguments};
    const Place place = parsed_.extent_of(specifier);
    const bool is_pack = Place{place.source, place.offset + place.length, 3}.text() == "...";
    if (const auto index = written.parameter(); index && !arguments) {
      type.parameter_bases.push_back(std::format("T{}{}", *index, is_pack ? "..." : ""));
    }
    for (const BoundType& base : is_pack ? written.expanded() : std::vector{written.resolved()}) {
      const CXCursor body = body_of(clang_getTypeDeclaration(clang_getCanonicalType(base.type)));
      Class* read_class =
          is_class(body) ? read(body, is_in_template(body) ? &base : nullptr) : nullptr;
      type.has_computed_base |= read_class == nullptr || read_class->has_computed_base ||
                                (!read_class->is_system && may_be_another(base, body));
      if (read_class == nullptr) continue;
      if (read_class->spelling.empty()) read_class->spelling = base.spelling();
      type.bases.push_back(
          {read_class, access_of(specifier), clang_isVirtualBase(specifier) != 0, place});
    }
  }

  // Only Clang can choose among a template's specialisations, or deduce a partial one's arguments.
  [[nodiscard]] bool may_be_another(const BoundType& base, CXCursor body) const {
    return kind_of(body) == CXCursor_ClassTemplatePartialSpecialization ||
           (clang_getCanonicalType(base.type).kind != CXType_Record &&
            found_.specialised.contains(id_of(body)));
  }

  [[nodiscard]] Annotations annotations_of(CXCursor cursor) const {
    const auto entry = found_.by_id.find(id_of(cursor));
    return entry != found_.by_id.end() ? entry->second : Annotations{};
  }

  void read_common(Member& member, CXCursor cursor) const {
    member.name = name_of(cursor);
    member.place = parsed_.name_place(cursor);
    member.annotations = annotations_of(cursor);
    member.access = access_of(cursor);
  }

  // The class with async methods that `type` is, or that it holds as a standard container does.
  std::string async_class_in(CXType type) {
    const CXType canonical = clang_getCanonicalType(type);
    if (canonical.kind == CXType_ConstantArray)
      return async_class_in(clang_getArrayElementType(canonical));
    if (canonical.kind != CXType_Record) return {};
    const CXCursor declaration = clang_getTypeDeclaration(canonical);
    std::string name = qualified_name(declaration);
    if (!name.starts_with("std::")) return has_async(body_of(declaration)) ? name : "";
    constexpr std::array containers{
        "std::optional", "std::variant", "std::pair", "std::tuple", "std::array",
        "std::vector",   "std::deque",   "std::list", "std::map",   "std::unordered_map"};
    if (!contains(containers, name)) return {};
    for (const CXType argument : template_arguments(canonical)) {
      if (name = async_class_in(argument); !name.empty()) return name;
    }
    return {};
  }

  bool has_async(CXCursor body) {
    if (is_null(body)) return false;
    const std::string id = id_of(body);
    if (const auto [known, is_new] = has_async_.try_emplace(id); !is_new) return known->second;
    const auto is_async = [this](CXCursor cursor) {
      if (kind_of(cursor) == CXCursor_CXXBaseSpecifier) {
        return has_async(
            body_of(clang_getTypeDeclaration(clang_getCanonicalType(clang_getCursorType(cursor)))));
      }
      return clang_CXXMethod_isVirtual(cursor) != 0 &&
             find(annotations_of(cursor), "async") != nullptr;
    };
    return has_async_[id] = find(annotations_of(body), "async") != nullptr ||
                            std::ranges::any_of(children_of(body), is_async);
  }

  Field read_field(CXCursor cursor) {
    Field field;
    read_common(field, cursor);
    field.type = types_.read(clang_getCursorType(cursor));
    field.is_static = kind_of(cursor) == CXCursor_VarDecl;
    field.async_class = async_class_in(clang_getCursorType(cursor));
    field.is_addressable = clang_Cursor_isBitField(cursor) == 0 && !field.type.is_reference() &&
                           clang_getCursorTLSKind(cursor) == CXTLS_None;
    return field;
  }

  std::vector<Parameter> read_parameters(CXCursor function) {
    std::vector<Parameter> parameters;
    for (const CXCursor child : parameters_of(function)) {
      const Place place = parsed_.extent_of(child);
      const bool has_default = !is_null(clang_Cursor_getVarDeclInitializer(child));
      parameters.push_back(
          {name_of(child), types_.read(clang_getCursorType(child)), place, has_default});
    }
    return parameters;
  }

  Method read_method(CXCursor cursor, const Bindings& arguments) {
    const CXType type = clang_getCursorType(cursor);
    const int exceptions = clang_getCursorExceptionSpecificationType(cursor);
    const std::string head = head_of(cursor);
    Method method;
    read_common(method, cursor);
    method.id = id_of(cursor);
    method.overrides = overridden_by(cursor);
    method.parameters = read_parameters(cursor);
    for (int i = 0; i < clang_getNumArgTypes(type); ++i) {
      const CXType adjusted =
          clang_getArgType(clang_getCanonicalType(type), static_cast<unsigned>(i));
      method.signature.push_back(BoundType{adjusted, arguments}.identity());
    }
    method.result = types_.read(clang_getCursorResultType(cursor));
    method.function_type = spelling_of(type);
    const CXRefQualifierKind qualifier = clang_Type_getCXXRefQualifier(type);
    if (qualifier == CXRefQualifier_LValue) method.qualifier = Method::Qualifier::lvalue;
    if (qualifier == CXRefQualifier_RValue) method.qualifier = Method::Qualifier::rvalue;
    method.is_static = clang_CXXMethod_isStatic(cursor) != 0;
    method.is_const = clang_CXXMethod_isConst(cursor) != 0;
    method.is_final = has_child(cursor, CXCursor_CXXFinalAttr);
    method.is_virtual = clang_CXXMethod_isVirtual(cursor) != 0 || method.is_final ||
                        has_child(cursor, CXCursor_CXXOverrideAttr);
    method.is_pure = clang_CXXMethod_isPureVirtual(cursor) != 0;
    method.is_noexcept =
        exceptions != CXCursor_ExceptionSpecificationKind_None && !head.contains("noexcept(false)");
    method.is_operator = tokenise(method.name).front().is("operator");
    method.obstacle = why_uncallable(cursor, head);
    for (unsigned i = 0; method.is_virtual && i < method.parameters.size(); ++i) {
      method.parameters[i].can_be_copied = types_.can_copy(clang_getArgType(type, i));
      if (method.result.kind == Type::Kind::nothing && wants_shapes_)
        types_.read_shapes(clang_getArgType(type, i), unit_.shapes);
    }
    return method;
  }

  static std::vector<std::string> overridden_by(CXCursor method) {
    CXCursor* cursors = nullptr;
    unsigned count = 0;
    clang_getOverriddenCursors(method, &cursors, &count);
    std::vector<std::string> ids;
    for (CXCursor overridden : std::span(cursors, count)) {
      // The base is read from its template, unless it is an explicit specialisation.
      for (; !is_null(overridden); overridden = clang_getSpecializedCursorTemplate(overridden)) {
        ids.push_back(id_of(overridden));
      }
    }
    if (cursors != nullptr) clang_disposeOverriddenCursors(cursors);
    return ids;
  }

  [[nodiscard]] bool any_durable() const {
    for (const auto& [id, annotations] : found_.by_id) {
      const Annotation* async = find(annotations, "async");
      if (async != nullptr && async->find("durable") != nullptr) return true;
    }
    return false;
  }

  const TranslationUnit& parsed_;
  const FoundAnnotations& found_;
  Unit& unit_;
  bool wants_shapes_ = any_durable();
  TypeReader types_;
  std::unordered_map<std::string, Class*> by_key_;
  std::unordered_map<std::string, bool> has_async_;
  /// A template may derive from another instance of itself.
  std::set<std::string> open_;
};

void collect_classes(CXCursor scope, std::map<std::string, CXCursor>& classes) {
  for (const CXCursor child : children_of(scope)) {
    if (is_class(child) && clang_isCursorDefinition(child) != 0) {
      classes.try_emplace(qualified_name(child), child);
    }
    if (is_class(child) || is_namespace(child)) collect_classes(child, classes);
  }
}

void report_missing(const std::string& name, const std::map<std::string, CXCursor>& classes,
                    const Source& input, Diagnostics& diagnostics) {
  std::vector<std::string_view> names;
  std::string hint;
  for (const auto& [known, cursor] : classes) {
    names.push_back(known);
    if (hint.empty() && known.ends_with("::" + name)) hint = "; did you mean '" + known + "'?";
  }
  diagnostics.error(
      {}, std::format("--component {}: '{}' neither defines nor includes such a class{}", name,
                      input.path(), hint.empty() ? detail::did_you_mean(name, names) : hint));
}

}  // namespace

void read_classes(const TranslationUnit& parsed, const FoundAnnotations& found,
                  std::span<const std::string> components, Unit& unit, Diagnostics& diagnostics) {
  ClassReader reader(parsed, found, unit);
  std::set<const Class*> listed;
  const auto list = [&](CXCursor body) {
    Class* type = reader.read(body);
    if (listed.insert(type).second) unit.classes.push_back(type);
    return type;
  };
  for (const auto& [cursor, preceded_by] : found.input_classes) {
    if (Class* type = list(cursor); type->has_computed_base) {
      type->possible_bases = reader.name_annotated(preceded_by);
    }
  }

  std::map<std::string, CXCursor> classes;
  if (!components.empty()) collect_classes(parsed.root(), classes);
  for (const std::string& name : components) {
    const auto named = classes.find(name.starts_with("::") ? name.substr(2) : name);
    if (named == classes.end()) {
      report_missing(name, classes, *unit.input, diagnostics);
    } else if (Class* type = list(named->second); find(type->annotations, "component") == nullptr) {
      type->annotations.push_back({"component", {}, type->place});
    }
  }
}

}  // namespace mainspring::codegen
