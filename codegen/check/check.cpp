#include "check/check.hpp"

#include "check/rules.hpp"

#include <format>

namespace mainspring::codegen {
namespace {

bool is_run_context(const Type& parameter) {
  const Type& type = parameter.unreferenced();
  return (type.name == "std::stop_token" || type.name == "mainspring::Run") &&
         (!parameter.is_reference() ||
          (parameter.kind == Type::Kind::lvalue_reference && type.is_const));
}

// For a method that the App calls, which `annotation` says.
void check_called(const TableMethod& method, const Annotation& annotation,
                  Diagnostics& diagnostics) {
  const bool is_job = annotation.name == "scheduled";
  const std::vector<Parameter>& parameters = method->parameters;
  const std::size_t allowed = is_job && !parameters.empty() && is_run_context(parameters[0].type);
  const std::string title = std::format("[[{}]] method '{}'", annotation.name, method.title());
  if (parameters.size() > allowed) {
    Method fixed = *method.declared;
    fixed.parameters.resize(allowed);
    diagnostics
        .error(parameters[allowed].place,
               std::format("{} cannot take '{}'", title, parameters[allowed].type.written))
        .note(is_job ? "a job takes nothing, a std::stop_token or a const mainspring::Run&; keep "
                       "what else it needs in the object"
                     : "it takes nothing; keep what it needs in the object")
        .fix("declare it as", declaration_of(fixed) + ';');
  }
  const Type& result = method->result;
  if (method.async() == nullptr && (result.is_coroutine || (result.is_awaitable() && !is_job))) {
    diagnostics
        .error(method->place, std::format("{} returns the coroutine '{}', which nothing would run "
                                          "to its end",
                                          title, result.written))
        .note(is_job ? "return void, mainspring::Future<void> or boost::asio::awaitable<void>"
                     : "return void or mainspring::Future<void>");
  }
}

template <class Entry>
void check_reachable(const Table& table, const Entry& member, Diagnostics& diagnostics) {
  if (table.is_dependent(member.owner) && member.access != Access::public_) {
    diagnostics
        .error(member->place,
               std::format("'{}' is annotated but not public, and '{}' is a template",
                           member.title(), table.type->name))
        .note("only a template's public members can be reached from outside; make it public");
  }
  if (table.is_repeated(member.owner) && !member.annotations.empty()) {
    diagnostics
        .error(table.type->place, std::format("'{}' inherits the annotated '{}' more than once",
                                              table.type->name, member.title()))
        .note(std::format("inherit '{}' virtually", member.owner->name));
  }
}

void check_method(const Table& table, const TableMethod& method, Diagnostics& diagnostics) {
  check_reachable(table, method, diagnostics);
  if (method.annotations.empty()) return;
  if (!method->obstacle.empty()) {
    const Annotation& annotation = method.annotations.front();
    diagnostics
        .error(method->place, std::format("'{}' cannot be [[{}]], because it is {}", method.title(),
                                          annotation.name, method->obstacle))
        .note(annotation.place, "put this on an ordinary method that calls it");
    return;
  }
  if (method->is_overloaded && method.owner->is_templated) {
    diagnostics.error(method->place,
                      std::format("'{}' is annotated and overloaded in a template; give it a name "
                                  "of its own",
                                  method.title()));
  }
  for (const Annotation& annotation : method.annotations) {
    if (annotation.is_built_in() && annotation.name != "async") {
      check_called(method, annotation, diagnostics);
    }
  }
}

void check_job_names(const Table& table, Diagnostics& diagnostics) {
  std::map<std::string_view, Place> names;
  for (const TableMethod& method : table.methods) {
    for (const Annotation& annotation : method.annotations) {
      const Argument* argument = annotation.name == "scheduled" ? annotation.find("name") : nullptr;
      const auto* name = argument != nullptr ? std::get_if<std::string>(&argument->value) : nullptr;
      if (name == nullptr) continue;
      if (const auto [first, is_new] = names.try_emplace(*name, argument->value_place); !is_new) {
        diagnostics.error(argument->value_place, std::format("two jobs are named '{}'", *name))
            .note(first->second, "this is the other");
      }
    }
  }
}

// Only an object that the App has built is asynchronous.
void check_held_objects(const Table& table, Diagnostics& diagnostics) {
  for (const Field& field : table.type->fields) {
    if (field.async_class.empty()) continue;
    diagnostics
        .error(field.place,
               std::format("'{}::{}' holds its own '{}', whose [[async]] methods would run inline",
                           table.type->name, field.name, field.async_class))
        .note("only the object that app.add builds is asynchronous, and a copy of it is not")
        .fix("refer to that one, as in", std::format("{}& {};", field.async_class, field.name));
  }
}

void check_visible(const Table& table, const Unit& unit, Diagnostics& diagnostics) {
  const Class& type = *table.type;
  if (!type.obstacle.empty()) {
    diagnostics.error(type.place, std::format("'{}' has annotations, but cannot have a table: {}",
                                              type.name, type.obstacle));
  }
  if (unit.own_include && type.place.source == unit.input &&
      type.place.offset > unit.own_include->offset) {
    diagnostics
        .error(type.place, std::format("'{}' is defined below the generated header", type.name))
        .note(*unit.own_include, "move this line below the annotated classes");
  }
}

void check_table(Table& table, const Unit& unit, Diagnostics& diagnostics) {
  check_visible(table, unit, diagnostics);
  for (const TableMethod& method : table.methods) check_method(table, method, diagnostics);
  for (const TableField& field : table.fields) {
    check_reachable(table, field, diagnostics);
    if (!field->is_addressable) {
      diagnostics.error(
          field->place,
          std::format("'{}' cannot be annotated, because a reference, a bit-field or a "
                      "thread_local has no address of its own; make it an ordinary member",
                      field.title()));
    }
  }
  check_held_objects(table, diagnostics);
  check_job_names(table, diagnostics);
  check_async(table, diagnostics);
  check_durable(table, unit, diagnostics);
}

}  // namespace

std::vector<Table> check(Unit& unit, TimePoint now, Diagnostics& diagnostics) {
  for (Class& type : unit.storage) {
    check_arguments(type.annotations, Target::class_, unit.wrappers, now, diagnostics);
    for (Method& m : type.methods)
      check_arguments(m.annotations, Target::method, unit.wrappers, now, diagnostics);
    for (Field& f : type.fields)
      check_arguments(f.annotations, Target::field, unit.wrappers, now, diagnostics);
  }
  std::vector<Table> tables = inherit(unit.classes);
  std::erase_if(tables, [](const Table& table) {
    const auto is_annotated = [](const auto& member) { return !member->annotations.empty(); };
    const auto is_own = [&](const auto& member) {
      return member.owner == table.type && is_annotated(member);
    };
    const bool annotates = !table.type->annotations.empty() ||
                           std::any_of(table.methods.begin(), table.methods.end(), is_own) ||
                           std::any_of(table.fields.begin(), table.fields.end(), is_own);
    const bool is_empty =
        table.annotations.empty() && table.methods.empty() && table.fields.empty();
    // A private helper that merely implements an annotated interface is not for an App to add.
    return is_empty || (!annotates && !table.type->obstacle.empty());
  });
  for (Table& table : tables) check_table(table, unit, diagnostics);
  check_components(tables, diagnostics);
  return tables;
}

}  // namespace mainspring::codegen
