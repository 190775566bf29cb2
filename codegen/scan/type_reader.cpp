#include "scan/type_reader.hpp"

#include "scan/lexer.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace mainspring::codegen {
namespace {

// Expression templates nest without end, and no rule looks so far down.
constexpr int deepest_type = 16;

constexpr auto type_keywords =
    std::to_array<std::string_view>({"bool",       "char",       "char8_t",
                                     "char16_t",   "char32_t",   "const",
                                     "decltype",   "double",     "false",
                                     "float",      "int",        "long",
                                     "noexcept",   "nullptr",    "short",
                                     "signed",     "true",       "unsigned",
                                     "void",       "volatile",   "wchar_t",
                                     "__int128",   "__restrict", "_Complex",
                                     "__float128", "_Float16",   "__builtin_va_list"});

std::string plain_text(CXType type) {
  std::string text = take(clang_getTypeSpelling(type));
  boost::replace_all(text, "(anonymous namespace)::", "");
  boost::replace_all(text, " &", "&");
  boost::replace_all(text, " *", "*");
  return text;
}

Type::Kind kind_of(CXType canonical) {
  switch (canonical.kind) {
    case CXType_Void:
      return Type::Kind::nothing;
    case CXType_Char_S:
    case CXType_Char_U:
      return Type::Kind::character;
    case CXType_Int128:
    case CXType_UInt128:
      return Type::Kind::other;
    case CXType_Enum:
      return Type::Kind::enumeration;
    case CXType_Record:
      return Type::Kind::record;
    case CXType_Pointer:
      return Type::Kind::pointer;
    case CXType_LValueReference:
      return Type::Kind::lvalue_reference;
    case CXType_RValueReference:
      return Type::Kind::rvalue_reference;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
      return Type::Kind::array;
    case CXType_FunctionProto:
      return Type::Kind::function;
    case CXType_Unexposed:
    case CXType_Dependent:
    case CXType_Auto:
      return Type::Kind::dependent;
    default:
      return canonical.kind >= CXType_Bool && canonical.kind <= CXType_LongDouble
                 ? Type::Kind::number
                 : Type::Kind::other;
  }
}

std::vector<CXCursor> fields_of(CXType record) {
  std::vector<CXCursor> fields;
  clang_Type_visitFields(
      record,
      [](CXCursor field, CXClientData list) {
        static_cast<std::vector<CXCursor>*>(list)->push_back(field);
        return CXVisit_Continue;
      },
      &fields);
  return fields;
}

std::string why_not_plain(CXCursor body) {
  if (is_null(body)) return "is not defined here";
  if (codegen::kind_of(body) == CXCursor_UnionDecl) return "is a union";
  for (const CXCursor child : children_of(body)) {
    const CXCursorKind kind = codegen::kind_of(child);
    if (kind == CXCursor_CXXBaseSpecifier) return "has a base class";
    if (kind == CXCursor_Constructor && clang_CXXMethod_isDefaulted(child) == 0) {
      return "has a constructor";
    }
    if (clang_CXXMethod_isVirtual(child) != 0) return "has a virtual method";
    if (clang_Cursor_isAnonymousRecordDecl(child) != 0) return "has an unnamed member";
    if (kind != CXCursor_FieldDecl) continue;
    if (clang_getCXXAccessSpecifier(child) != CX_CXXPublic)
      return "has a member that is not public";
    if (clang_Cursor_isBitField(child) != 0) return "has a bit-field";
    if (clang_isConstQualifiedType(clang_getCursorType(child)) != 0) return "has a const member";
  }
  return {};
}

}  // namespace

std::string spelling_of(CXType type) {
  std::string text = plain_text(clang_getCanonicalType(type));
  // Clang prints these, but no compiler reads them back.
  boost::replace_all(text, " __attribute__((noreturn))", "");
  boost::replace_all(text, "__va_list_tag*", "__builtin_va_list");
  std::string spelling;
  std::size_t copied = 0;
  bool continues_name = false;
  for (const Token& token : tokenise(text)) {
    if (token.kind == Token::Kind::identifier && !continues_name &&
        !contains(type_keywords, token.text)) {
      spelling.append(text, copied, token.offset - copied).append("::");
      copied = token.offset;
    }
    continues_name = token.is("::");
  }
  return spelling.append(text, copied);
}

Type TypeReader::read(CXType type, int depth) {
  const CXType canonical = clang_getCanonicalType(type);
  Type result{.kind = kind_of(canonical),
              .written = plain_text(type),
              .spelling = spelling_of(clang_getUnqualifiedType(canonical)),
              .is_const = clang_isConstQualifiedType(canonical) != 0};
  if (result.is_reference() || result.kind == Type::Kind::pointer) {
    const CXType as_written = clang_getPointeeType(type);
    const bool is_direct = as_written.kind != CXType_Invalid;
    result.parts.push_back(read(is_direct ? as_written : clang_getPointeeType(canonical), depth));
  } else if (result.kind == Type::Kind::array) {
    result.parts.push_back(read(clang_getArrayElementType(canonical), depth));
  } else if (result.kind == Type::Kind::enumeration) {
    result.name = qualified_name(clang_getTypeDeclaration(canonical));
  } else if (result.kind == Type::Kind::record || result.kind == Type::Kind::dependent) {
    read_record(canonical, result, depth);
  }
  return result;
}

void TypeReader::read_record(CXType canonical, Type& type, int depth) {
  const CXCursor declaration = clang_getTypeDeclaration(canonical);
  if (!is_class(declaration)) return;
  type.name = qualified_name(declaration);
  if (depth < deepest_type) {
    for (const CXType argument : template_arguments(canonical)) {
      type.parts.push_back(read(argument, depth + 1));
    }
  }
  const CXCursor body = body_of(declaration);
  type.is_incomplete = is_null(body) && clang_Type_getNumTemplateArguments(canonical) < 0;
  // Those that take a function type, as std::function does, are defined by a partial
  // specialisation.
  const bool takes_function = !type.parts.empty() && type.parts[0].kind == Type::Kind::function;
  type.may_be_incomplete = is_null(body) && !takes_function;
  const Traits traits = traits_of(body);
  type.can_slice = traits.is_polymorphic && !traits.is_final;
  type.is_move_only = traits.is_move_only;
  type.is_coroutine = traits.is_coroutine;
}

TypeReader::Traits TypeReader::traits_of(CXCursor body) {
  if (is_null(body)) return {};
  const std::string id = id_of(body);
  // The entry is made first, since a template may derive from another instance of itself.
  if (const auto [known, is_new] = traits_.try_emplace(id); !is_new) return known->second;
  Traits traits;
  for (const CXCursor child : children_of(body)) {
    const CXCursorKind kind = codegen::kind_of(child);
    if (kind == CXCursor_CXXBaseSpecifier) {
      const CXType base_type = clang_getCanonicalType(clang_getCursorType(child));
      const Traits base = traits_of(body_of(clang_getTypeDeclaration(base_type)));
      traits.is_polymorphic |= base.is_polymorphic;
      traits.is_coroutine |= base.is_coroutine;
    }
    traits.is_final |= kind == CXCursor_CXXFinalAttr;
    traits.is_polymorphic |= clang_CXXMethod_isVirtual(child) != 0;
    traits.is_move_only |=
        clang_CXXConstructor_isCopyConstructor(child) != 0 && clang_CXXMethod_isDeleted(child) != 0;
    traits.is_coroutine |= name_of(child) == "promise_type";
  }
  return traits_[id] = traits;
}

bool TypeReader::can_copy(CXType type) {
  const CXType canonical = clang_getCanonicalType(type);
  const Type::Kind kind = kind_of(canonical);
  if (kind == Type::Kind::array) return can_copy(clang_getArrayElementType(canonical));
  if (kind != Type::Kind::record) return kind != Type::Kind::dependent;
  // The entry is made first, since a struct may hold a container of itself.
  const std::string spelling = spelling_of(canonical);
  if (const auto [known, is_new] = copyable_.try_emplace(spelling, true); !is_new)
    return known->second;
  const CXCursor declaration = clang_getTypeDeclaration(canonical);
  const std::string name = qualified_name(declaration);
  if (contains(
          std::array{"std::shared_ptr", "std::weak_ptr", "std::function", "std::reference_wrapper"},
          name))
    return true;

  const CXCursor body = body_of(declaration);
  std::vector<CXType> parts = template_arguments(canonical);
  if (!name.starts_with("std::") && !is_null(body)) {
    for (const CXCursor field : fields_of(canonical)) parts.push_back(clang_getCursorType(field));
    for (const CXCursor child : children_of(body)) {
      if (codegen::kind_of(child) == CXCursor_CXXBaseSpecifier)
        parts.push_back(clang_getCursorType(child));
    }
  }
  return copyable_[spelling] =
             !is_null(body) && !traits_of(body).is_move_only &&
             std::ranges::all_of(parts, [this](CXType part) { return can_copy(part); });
}

void TypeReader::read_shapes(CXType type, std::map<std::string, Shape>& shapes) {
  const CXType canonical =
      clang_getUnqualifiedType(clang_getNonReferenceType(clang_getCanonicalType(type)));
  if (canonical.kind != CXType_Record && canonical.kind != CXType_Enum) return;
  const auto [entry, is_new] = shapes.try_emplace(spelling_of(canonical));
  if (!is_new) return;
  Shape& shape = entry->second;
  const CXCursor declaration = clang_getTypeDeclaration(canonical);

  if (entry->first.contains("::unnamed ")) {
    shape.obstacle = "has no name";
  } else if (canonical.kind == CXType_Enum) {
    shape.is_enumeration = true;
    const CXTypeKind underlying =
        clang_getCanonicalType(clang_getEnumDeclIntegerType(declaration)).kind;
    const bool is_unsigned = underlying >= CXType_Bool && underlying <= CXType_UInt128;
    for (const CXCursor child : children_of(declaration)) {
      if (codegen::kind_of(child) != CXCursor_EnumConstantDecl) continue;
      shape.enumerators.push_back(
          {name_of(child),
           is_unsigned ? clang_getEnumConstantDeclUnsignedValue(child)
                       : static_cast<unsigned long long>(clang_getEnumConstantDeclValue(child))});
    }
  } else if (qualified_name(declaration).starts_with("std::")) {
    shape.obstacle = "is not among the standard types that can be stored";
    for (const CXType argument : template_arguments(canonical)) read_shapes(argument, shapes);
  } else if (is_null(clang_getCursorDefinition(declaration)) && !is_null(body_of(declaration))) {
    shape.obstacle = "is not instantiated here (a static_assert on its size would do that)";
  } else if (shape.obstacle = why_not_plain(body_of(declaration)); shape.obstacle.empty()) {
    for (const CXCursor field : fields_of(canonical)) {
      shape.fields.push_back({name_of(field), read(clang_getCursorType(field))});
      read_shapes(clang_getCursorType(field), shapes);
    }
  }
}

}  // namespace mainspring::codegen
