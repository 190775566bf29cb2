#include "check/rules.hpp"

#include <format>
#include <unordered_map>

namespace mainspring::codegen {
namespace {

bool is_need(const Parameter& parameter) {
  return parameter.type.kind == Type::Kind::lvalue_reference &&
         parameter.type.parts[0].kind == Type::Kind::record && !parameter.has_default;
}

// Its references to classes come first, and the rest have defaults.
bool is_usable(const Constructor& constructor) {
  return constructor.access == Access::public_ &&
         std::all_of(constructor.parameters.begin(), constructor.parameters.end(),
                     [](const Parameter& p) { return p.has_default || is_need(p); });
}

void add_usable(const Class& type, bool is_inherited, std::vector<const Constructor*>& usable) {
  for (const Constructor& constructor : type.constructors) {
    if (is_usable(constructor) && !(is_inherited && constructor.parameters.empty())) {
      usable.push_back(&constructor);
    }
  }
  for (const Base& base : type.bases) {
    if (type.inherits_constructors) add_usable(*base.type, true, usable);
  }
}

void choose_constructor(Table& table) {
  const Class& type = *table.type;
  std::vector<const Constructor*> usable;
  add_usable(type, false, usable);
  if (usable.size() == 1) {
    for (const Parameter& parameter : usable[0]->parameters) {
      if (is_need(parameter)) table.needs.push_back(parameter.type.parts[0]);
    }
  } else if (usable.size() > 1) {
    table.constructor_problem = std::format(
        "{}: component '{}' has several constructors that could be used, at lines {} and {}; leave "
        "one public, or add it with app.add",
        type.place.where(), type.name, usable[0]->place.line(), usable[1]->place.line());
  } else if (type.declares_constructor) {
    table.constructor_problem = std::format(
        "{}: component '{}' has no public constructor that takes only references to other "
        "objects; give it one, or add it with app.add",
        type.place.where(), type.name);
  }
}

// Only a need that names a component of this header exactly is certain to be that component.
class CycleFinder {
 public:
  CycleFinder(std::span<const Table> tables, Diagnostics& diagnostics) : diagnostics_(diagnostics) {
    for (const Table& table : tables) {
      if (table.is_in_group()) unvisited_[table.type->spelling] = &table;
    }
  }

  void visit(const std::string& spelling) {
    const auto is_it = [&](const Table* table) { return table->type->spelling == spelling; };
    if (const auto start = std::find_if(path_.begin(), path_.end(), is_it); start != path_.end()) {
      std::string chain;
      for (const Table* table : std::span(start, path_.end())) chain += table->type->name + " -> ";
      diagnostics_
          .error((*start)->type->place,
                 std::format("these components need each other: {}{}", chain, (*start)->type->name))
          .note("none can be built first; move what they share into a further component");
    }
    const auto node = unvisited_.extract(spelling);
    if (node.empty()) return;
    path_.push_back(node.mapped());
    for (const Type& need : node.mapped()->needs) visit(need.spelling);
    path_.pop_back();
  }

 private:
  Diagnostics& diagnostics_;
  std::unordered_map<std::string, const Table*> unvisited_;
  std::vector<const Table*> path_;
};

}  // namespace

void check_components(std::span<Table> tables, Diagnostics& diagnostics) {
  for (Table& table : tables) {
    if (table.is_in_group()) choose_constructor(table);
  }
  CycleFinder finder(tables, diagnostics);
  for (const Table& table : tables) finder.visit(table.type->spelling);
}

}  // namespace mainspring::codegen
