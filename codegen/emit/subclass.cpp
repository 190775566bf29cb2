#include "emit/parts.hpp"

namespace mainspring::codegen {
namespace {

// Joins `pattern` for each parameter, with its index as {0} and its type as {1}.
std::string for_parameters(const Table& table, std::size_t method, std::string_view pattern,
                           std::string_view separator = ", ") {
  const auto indexes = std::views::iota(0UZ, table.methods[method]->parameters.size());
  return join_with(indexes, separator, [&](std::size_t index) {
    const std::string type = parameter_type(table, method, index);
    return std::vformat(pattern, std::make_format_args(index, type));
  });
}

void emit_override(Code& code, const Table& table, std::size_t index) {
  const TableMethod& method = table.methods[index];
  const auto each = [&](std::string_view pattern, std::string_view separator = ", ") {
    return for_parameters(table, index, pattern, separator);
  };
  const std::string result = result_type(table, index);
  const std::string parameters = each("\n      {1} mainspring_{0}", ",");
  const std::string forwarded = each("\n        static_cast<{1}&&>(mainspring_{0})", ",");

  code.blank();
  code.line("  // {}", method.title());
  code.line("  ::mainspring::CallSite mainspring_site_{};", index);
  code.line("  {} mainspring_body_{}({}){} {{", result, index, parameters,
            method->is_const ? " const" : "");
  code.line("    return {}::{}({});", owner_of(table, *method.owner), method->name, forwarded);
  code.line("  }}");
  code.line("  {} {}({}){} override {{", result, method->name, parameters, method->qualifiers());
  code.line("    if (!mainspring_site_{0}) return this->mainspring_body_{0}({1});", index,
            forwarded);
  if (method.is_durable()) {
    code.line(
        "    mainspring_site_{}.store(::mainspring::reflect::detail::Codec<Self>::encode({}));",
        index, each("mainspring_{0}"));
  } else {
    // The compiler checks a template's parameters, where the user has asked for retries.
    const bool copies = std::ranges::all_of(method->parameters, &Parameter::can_be_copied) ||
                        (method.async() != nullptr && method.async()->find("retries") != nullptr);
    code.line("    using mainspring_call = ::mainspring::reflect::detail::{}<",
              method.async() != nullptr ? "OwningCall" : "BorrowingCall");
    code.line("        &Subclass::mainspring_body_{}, ::mainspring::reflect::detail::Copying::{},",
              index, copies ? "possible" : "unknown");
    code.line("        {}Subclass{}{}>;", method->is_const ? "const " : "",
              method.async() != nullptr ? "" : ", " + result,
              each(", decltype(mainspring_{0})", ""));
    if (method.async() != nullptr) {
      code.line("    return mainspring_site_{}.call(mainspring_call(this{}));", index,
                each(",\n        static_cast<{1}&&>(mainspring_{0})", ""));
    } else {
      code.line("    return mainspring_call(this{}).through(mainspring_site_{});",
                each(", mainspring_{0}", ""), index);
    }
  }
  code.line("  }}");
}

}  // namespace

void emit_subclass(Code& code, const Table& table) {
  const std::string& self = table.type->spelling;
  code.blank();
  code.line("{}", template_head(table));
  code.line("class mainspring::reflect::detail::Subclass<{0}> final", self);
  code.line("    : public ::mainspring::reflect::detail::Built<{}> {{", self);
  code.line("  using Self = {};", self);
  code.line("  using Members = ::mainspring::reflect::detail::Members<Self>;");
  code.blank();
  code.line(" public:");
  code.line("  using ::mainspring::reflect::detail::Built<Self>::Built;");
  // Copying would leave a virtual base out.
  if (std::ranges::any_of(table.bases, &Base::is_virtual)) {
    code.line("  template <::mainspring::reflect::detail::Copies<Self> Original>");
    code.line("  explicit Subclass(Original&&) = delete;");
  }
  code.blank();
  code.line("  // Callers read the sites, so they share no cache line with what workers write.");
  code.line("  char mainspring_gap_[64] = {{}};");
  for (std::size_t i = 0; i < table.methods.size(); ++i) {
    if (table.methods[i].overridden_for() != nullptr) emit_override(code, table, i);
  }
  code.line("}};");
}

void emit_shapes(Code& code, const Table& table, const Unit& unit) {
  for (const std::string& spelling : table.shapes) {
    const Shape& shape = unit.shapes.at(spelling);
    code.blank();
    code.line("{}", template_head(table));
    code.line("struct mainspring::reflect::detail::Shape<{}, {}> {{", table.type->spelling,
              spelling);
    if (shape.is_enumeration) {
      code.line("  static constexpr std::array<Enumerator, {}> enumerators{{{{",
                shape.enumerators.size());
      for (const auto& [name, value] : shape.enumerators) {
        code.line("      {{{}, {}U}},", string_literal(name), value);
      }
      code.line("  }}}};");
    } else {
      const auto names = shape.fields | std::views::transform(&Shape::Part::name);
      code.line("  static constexpr std::array<std::string_view, {}> names{{{}}};",
                shape.fields.size(), join_with(names, ", ", string_literal));
      code.line("  static auto tie([[maybe_unused]] auto& value) {{ return std::tie({}); }}",
                join_with(names, ", ", [](const std::string& name) { return "value." + name; }));
    }
    code.line("}};");
  }
}

}  // namespace mainspring::codegen
