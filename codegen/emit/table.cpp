#include <format>
#include "emit/parts.hpp"

namespace mainspring::codegen {
namespace {

constexpr std::array access_names{"Access::public_", "Access::protected_", "Access::private_"};

const char* access_name(Access access) { return access_names.at(static_cast<std::size_t>(access)); }

std::string pointer_to(const Table& table, const TableField& field) {
  return std::format("&{}::{}", owner_of(table, *field.owner), field->name);
}

std::string pointer_to(const Table& table, const TableMethod& method) {
  const std::string owner = owner_of(table, *method.owner);
  std::string pointer = std::format("&{}::{}", owner, method->name);
  if (!method->is_overloaded) return pointer;
  return std::format("static_cast<::mainspring::reflect::detail::Pointer<{}, {}>>({})",
                     method->is_static ? "void" : owner, method->function_type, pointer);
}

// An overload's type may name private types, so it too is written where access is not checked.
bool needs_exposing(const TableMethod& method) {
  return method.access != Access::public_ || method->is_overloaded;
}
bool needs_exposing(const TableField& field) { return field.access != Access::public_; }

// Declares an array of what `spell` makes of each item. Returns its name, or "{}" for none.
std::string emit_array(Code& code, std::string_view type, const std::string& name,
                       const auto& items, auto spell) {
  if (items.empty()) return "{}";
  std::string elements;  // Spelling one may declare the arrays that it refers to.
  for (std::size_t i = 0; const auto& item : items) elements += "      " + spell(item, i++) + ",\n";
  code.line("  static constexpr {} {}[] = {{\n{}  }};", type, name, elements);
  return name;
}

std::string emit_annotations(Code& code, const Annotations& annotations,
                             const std::string& prefix) {
  const auto spell_argument = [](const Argument& argument, std::size_t) {
    return std::format("{{{}, {}}}", string_literal(argument.key), value_of(argument.value));
  };
  const auto spell = [&](const Annotation& annotation, std::size_t i) {
    const std::string name = std::format("{}_arguments_{}", prefix, i);
    return std::format("{{{}, {}, {}}}", string_literal(annotation.name),
                       emit_array(code, "Argument", name, annotation.arguments, spell_argument),
                       location_of(annotation.place));
  };
  return emit_array(code, "Annotation", prefix + "_annotations", annotations, spell);
}

void emit_method_parts(Code& code, const Table& table, std::size_t index) {
  const TableMethod& method = table.methods[index];
  if (method.annotations.empty() && method->parameters.empty()) return;
  code.blank();
  code.line("  // {}", method.title());
  emit_annotations(code, method.annotations, std::format("method_{}", index));
  const auto is_built_in = [](const Annotation& annotation) { return annotation.is_built_in(); };
  if (method->result.kind != Type::Kind::nothing &&
      std::any_of(method.annotations.begin(), method.annotations.end(), is_built_in)) {
    code.line(
        "  static_assert(detail::runs_to_end<{}>,\n                {});", result_type(table, index),
        message_literal("nothing would run the coroutine that " + method.title() + " returns"));
  }
  const auto spell = [&](const Parameter& parameter, std::size_t i) {
    return std::format("{{{}, Type::of<{}>({})}}", string_literal(parameter.name),
                       parameter_type(table, index, i), string_literal(parameter.type.written));
  };
  emit_array(code, "Parameter", std::format("method_{}_parameters", index), method->parameters,
             spell);
}

template <class Entry>
void emit_common_fields(Code& code, const Entry& member, const std::string& alias) {
  if (!member.annotations.empty()) code.line("       .annotations = {}_annotations,", alias);
  code.line("       .location = {},", location_of(member->place));
  if (member.access != Access::public_)
    code.line("       .access = {},", access_name(member.access));
  if (member->is_static) code.line("       .is_static = true,");
}

void emit_method(Code& code, const Table& table, std::size_t index) {
  const TableMethod& method = table.methods[index];
  code.line("      {{.name = {},", string_literal(method->name));
  if (!method->parameters.empty()) code.line("       .parameters = method_{}_parameters,", index);
  code.line("       .result = Type::of<{}>({}),", result_type(table, index),
            string_literal(method->result.written));
  emit_common_fields(code, method, std::format("method_{}", index));
  if (method->is_const) code.line("       .is_const = true,");
  code.line("       .call = Members::method_{}::call,", index);
  if (method.overridden_for() != nullptr && table.has_subclass()) {
    const std::string body = std::format("&Managed::mainspring_body_{}", index);
    code.line("       .call_body = detail::MethodOf<Self, {}>::call,", body);
    code.line("       .site = detail::site_of<Self, &Managed::mainspring_site_{}>,", index);
    if (method.is_durable())
      code.line("       .replay = detail::Codec<Self>::template replay<{}>,", body);
  }
  code.line("      }},");
}

void emit_fields(Code& code, const Table& table) {
  code.blank();
  for (std::size_t i = 0; i < table.fields.size(); ++i) {
    emit_annotations(code, table.fields[i].annotations, std::format("field_{}", i));
  }
  code.line("  static constexpr Field fields[] = {{");
  for (const auto& [i, field] : std::views::enumerate(table.fields)) {
    code.line("      {{.name = {},", string_literal(field->name));
    code.line("       .type = Type::of<typename Members::field_{}::Value>({}),", i,
              string_literal(field->type.written));
    emit_common_fields(code, field, std::format("field_{}", i));
    code.line("       .address = Members::field_{}::address}},", i);
  }
  code.line("  }};");
}

void emit_needs(Code& code, const Table& table) {
  const auto spell = [](const Type& need) {
    return (need.is_const ? "const " : "") + need.spelling;
  };
  code.line("  using Needs = Group<{}>;", join_with(table.needs, ", ", spell));
}

// What the scan cannot know about templates, the compiler checks.
void emit_guards(Code& code, const Table& table) {
  const Class& type = *table.type;
  const auto require = [&](const std::string& condition, const std::string& message) {
    code.line("  static_assert({},\n                {});", condition, message_literal(message));
  };
  for (const std::string& base : type.parameter_bases) {
    require(std::format("none_reflected<{}>", base),
            "the annotations of a base that is a template argument would be lost: derive an "
            "ordinary class from this instance of " +
                type.name);
  }
  int probes = 0;
  for (const Class* possible : type.possible_bases) {
    const auto is_it = [&](const Class* known) {
      return known->place == possible->place && known->name == possible->name;
    };
    const auto is_base = [&](const Base& base) { return is_it(base.type); };
    if (is_it(&type) || std::any_of(table.bases.begin(), table.bases.end(), is_base)) continue;
    std::string condition = std::format("!std::is_base_of_v<{}, Self>", possible->spelling);
    if (possible->is_templated) {
      code.line("  template <{}> static std::false_type lacks_{}({}*);",
                possible->template_parameters, ++probes, possible->spelling);
      code.line("  static std::true_type lacks_{}(void*);", probes);
      condition = std::format("decltype(lacks_{}(static_cast<Self*>(nullptr)))::value", probes);
    }
    require(condition,
            std::format("the annotations of {} would be lost, as a template computes that base of "
                        "{}: name it as a base, or as the template argument that is the base",
                        possible->name, type.name));
  }
  if (table.is_template() && table.is_abstract && table.has_overrides()) {
    require(
        "std::is_abstract_v<Self>",
        std::format("the async methods of {} would run inline, as the scan took it for abstract: "
                    "override each pure virtual method with the types that its base writes",
                    type.name));
  }
}

}  // namespace

void emit_members(Code& code, const Table& table) {
  const std::string& self = table.type->spelling;
  // An explicit instantiation cannot name a template, so a tag stands for it.
  const std::string tag = "template_" + identifier_of(table.type->name);
  const std::string key = table.is_template() ? "::mainspring::reflect::detail::" + tag : self;
  if (table.is_template()) code.line("namespace mainspring::reflect::detail {{ struct {}; }}", tag);
  std::vector<std::string> aliases;
  const auto add = [&](const auto& members, std::string_view prefix, std::string_view kind) {
    for (std::size_t i = 0; i < members.size(); ++i) {
      std::string pointer = pointer_to(table, members[i]);
      if (needs_exposing(members[i])) {
        code.line("template struct mainspring::reflect::detail::Expose<{}, {}, {}>;", key,
                  aliases.size(), pointer);
        pointer = std::format("exposed(Key<{}, {}>())", key, aliases.size());
      }
      aliases.push_back(std::format("using {}_{} = {}<Self, {}>;", prefix, i, kind, pointer));
    }
  };
  add(table.methods, "method", "MethodOf");
  add(table.fields, "field", "FieldOf");

  code.line("{}", template_head(table));
  code.line("struct mainspring::reflect::detail::Members<{}> {{", self);
  code.line("  using Self = {};", self);
  for (const std::string& alias : aliases) code.line("  {}", alias);
  emit_guards(code, table);
  code.line("}};");
}

void emit_table(Code& code, const Table& table, const Unit& unit) {
  code.blank();
  code.line("{}", template_head(table));
  code.line("struct mainspring::reflect::Table<{}> {{", table.type->spelling);
  code.line("  using Self = {};", table.type->spelling);
  code.line("  using Members = detail::Members<Self>;");
  code.line("  using Managed = {};", table.has_subclass() ? "detail::Subclass<Self>" : "Self");
  code.line("  using Added = {};", table.has_subclass() ? "detail::Built<Self>" : "Self");
  if (table.is_in_group() && table.constructor_problem.empty()) emit_needs(code, table);

  for (std::size_t i = 0; i < table.methods.size(); ++i) emit_method_parts(code, table, i);
  if (!table.methods.empty()) {
    code.blank();
    code.line("  static constexpr Method methods[] = {{");
    for (std::size_t i = 0; i < table.methods.size(); ++i) emit_method(code, table, i);
    code.line("  }};");
  }
  if (!table.fields.empty()) emit_fields(code, table);

  code.blank();
  const std::string annotations = emit_annotations(code, table.annotations, "class");
  const auto spell = [](const std::string& name, std::size_t) { return string_literal(name); };
  const auto wrappers = emit_array(code, "std::string_view", "wrappers", unit.wrappers, spell);
  const auto unread = emit_array(code, "std::string_view", "unread", unit.unread, spell);
  code.line("  static constexpr Class info{{{}, {}, {}, {}, {}, {}, {}}};",
            string_literal(table.type->name), annotations, table.methods.empty() ? "{}" : "methods",
            table.fields.empty() ? "{}" : "fields", location_of(table.type->place), wrappers,
            unread);
  code.line("}};");
}

}  // namespace mainspring::codegen
