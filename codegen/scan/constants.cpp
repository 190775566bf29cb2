#include "scan/constants.hpp"

#include "scan/literal.hpp"

#include <algorithm>
#include <bit>
#include <format>
#include <map>

namespace mainspring::codegen {
namespace {

constexpr std::string_view probe_prefix = "mainspring_probe_";

// In the order of the prelude's `Kind`.
enum class ConstantKind : std::int64_t { boolean, integer, real, duration, text };

// It must work without any standard header.
constexpr std::string_view prelude = R"(
namespace mainspring_probe {
enum Kind { boolean, integer, real, duration, text };
struct Encoded { long long kind, number, size; char bytes[4096]; };
template <class T> constexpr Encoded encode(const T& value) {
  Encoded result{};
  if constexpr (__is_same(T, bool)) {
    result = {boolean, value};
  } else if constexpr (__is_integral(T) || __is_enum(T)) {
    result = {integer, static_cast<long long>(value)};
    if (result.number < 0 && !(value < T{})) throw "too large";
  } else if constexpr (__is_floating_point(T)) {
    result = {real, __builtin_bit_cast(long long, static_cast<double>(value))};
  } else if constexpr (requires { T::period::num; value.count(); }) {
    const long double count = value.count() * 1e9L * T::period::num / T::period::den;
    result = {duration, static_cast<long long>(count + (count < 0 ? -0.5L : 0.5L))};
  } else if constexpr (requires { typename T::traits_type; value.size(); }) {
    for (result.kind = text; result.size < value.size(); ++result.size) {
      result.bytes[result.size] = value[result.size];
    }
  } else {
    const char* characters = value;
    for (result.kind = text; characters[result.size] != 0; ++result.size) {
      result.bytes[result.size] = characters[result.size];
    }
  }
  return result;
}
template <long long...> struct Numbers;
template <Encoded value> struct Spell {
  template <class, long long... i> struct With {
    using type = Numbers<value.kind, value.number, value.bytes[i]...>;
  };
  using type = typename __make_integer_seq<With, long long, value.size>::type;
};
}
)";

std::optional<Value> decode(std::string_view type) {
  if (!type.starts_with("mainspring_probe::Numbers<")) return std::nullopt;
  std::vector<std::int64_t> numbers;
  bool negative = false;
  for (const Token& token : tokenise(type)) {
    if (token.kind == Token::Kind::number) {
      numbers.push_back(std::get<std::int64_t>(*number_value(token, negative)));
    }
    negative = token.is("-");
  }
  switch (static_cast<ConstantKind>(numbers.at(0))) {
    case ConstantKind::boolean:
      return numbers.at(1) != 0;
    case ConstantKind::integer:
      return numbers.at(1);
    case ConstantKind::real:
      return std::bit_cast<double>(numbers.at(1));
    case ConstantKind::duration:
      return Duration(numbers.at(1));
    case ConstantKind::text:
      break;
  }
  std::string text;
  for (const std::int64_t byte : std::span(numbers).subspan(2)) text += static_cast<char>(byte);
  return text;
}

void collect(CXCursor scope, std::map<std::string, std::string>& types) {
  for (const CXCursor child : children_of(scope)) {
    if (is_class(child) || is_namespace(child)) {
      collect(child, types);
    } else if (kind_of(child) == CXCursor_TypeAliasDecl &&
               name_of(child).starts_with(probe_prefix)) {
      const CXType type = clang_getCanonicalType(clang_getTypedefDeclUnderlyingType(child));
      types[name_of(child)] = take(clang_getTypeSpelling(type));
    }
  }
}

}  // namespace

void inject_probes(std::span<const Constant> constants, Overlay& overlay, const Source& input) {
  // A duration in an expression, as in `1min + 30s`, needs no header of the user's.
  const bool has_duration = std::any_of(constants.begin(), constants.end(), [](const Constant& c) {
    return c.expression.contains("::std::chrono::");
  });
  overlay.open(input).prepend(
      std::format("{}{}#line 1\n", has_duration ? "#include <chrono>" : "", prelude));
  for (std::size_t i = 0; i < constants.size(); ++i) {
    const Place& end = constants[i].scope_end;
    if (end.text() != "}") continue;
    overlay.open(*end.source)
        .edit(end.offset, 0,
              std::format(" using {}{} = typename ::mainspring_probe::Spell<"
                          "::mainspring_probe::encode(({}))>::type; ",
                          probe_prefix, i, constants[i].expression));
  }
}

void read_probes(std::span<const Constant> constants, const TranslationUnit& probed,
                 Diagnostics& diagnostics) {
  std::map<std::string, std::string> types;
  collect(probed.root(), types);
  for (const auto& [i, constant] : std::views::enumerate(constants)) {
    if (auto value = decode(types[std::format("{}{}", probe_prefix, i)])) {
      constant.target().value = std::move(*value);
      continue;
    }
    (*constant.annotations)[constant.annotation].is_incomplete = true;
    diagnostics
        .error(constant.target().value_place,
               std::format("cannot evaluate '{}'", constant.expression))
        .note(constant.scope_end.text() == "}"
                  ? "a value is a literal such as 5s, or a constexpr bool, number, duration or "
                    "string that is "
                    "declared before the end of the class and depends on no template parameter"
                  : "in a class that a macro defines, a value must be a literal")
        .note("if it is meant as text, put it in double quotes; if as a flag, add '= true'");
  }
}

}  // namespace mainspring::codegen
