#include "check/rules.hpp"

#include <format>

namespace mainspring::codegen {
namespace {

using Kind = Type::Kind;

// Mirrors Codec in <mainspring/detail/durable.hpp>.
class Storability {
 public:
  Storability(const Unit& unit, std::vector<std::string>& shapes) : unit_(unit), shapes_(shapes) {}

  /// Why `type` cannot be stored, or nothing.
  std::string obstacle(const Type& type) {
    const std::string& name = type.name;
    if (type.kind == Kind::number || type.kind == Kind::character) return {};
    if (type.kind == Kind::dependent) return refuse(type, "depends on a template parameter");
    if (name == "std::chrono::year_month_day") return {};
    if (name == "std::basic_string" && type.parts.at(0).kind == Kind::character) return {};
    if (name == "std::vector" || name == "std::optional" || name == "std::chrono::duration") {
      return obstacle(type.parts.at(0));
    }
    if (name == "std::map" || name == "std::unordered_map" || name == "std::pair") {
      const std::string first = obstacle(type.parts.at(0));
      return first.empty() ? obstacle(type.parts.at(1)) : first;
    }
    if (name == "std::chrono::time_point") {
      const std::string& clock = type.parts.at(0).name;
      return clock == "std::chrono::system_clock" || clock == "std::chrono::local_t"
                 ? obstacle(type.parts.at(1))
                 : refuse(type, "is of a clock that means nothing to another process");
    }
    return shape_obstacle(type);
  }

 private:
  static std::string refuse(const Type& type, std::string_view why) {
    return std::format("'{}' {}", type.written, why);
  }

  std::string shape_obstacle(const Type& type) {
    const auto entry = unit_.shapes.find(type.spelling);
    if (entry == unit_.shapes.end()) return refuse(type, "is not a type that can be stored");
    const Shape& shape = entry->second;
    if (!shape.obstacle.empty()) return refuse(type, shape.obstacle);
    if (contains(shapes_, type.spelling)) return {};
    shapes_.push_back(type.spelling);
    for (const auto& [name, field] : shape.fields) {
      if (const std::string why = obstacle(field); !why.empty()) {
        return std::format("in '{}::{}', {}", type.name, name, why);
      }
    }
    return {};
  }

  const Unit& unit_;
  std::vector<std::string>& shapes_;
};

}  // namespace

void check_durable(Table& table, const Unit& unit, Diagnostics& diagnostics) {
  Storability storability(unit, table.shapes);
  std::map<std::string_view, const TableMethod*> by_name;
  for (const TableMethod& method : table.methods) {
    if (!method.is_durable() || !method.is_virtual) continue;
    if (method->result.kind != Kind::nothing) {
      diagnostics
          .error(method->place, std::format("durable method '{}' must return void", method.title()))
          .note("it may run later, in another process, where no caller waits for a result");
      continue;
    }
    if (const auto [first, is_new] = by_name.try_emplace(method->name, &method); !is_new) {
      diagnostics
          .error(method->place, std::format("durable method '{}' is overloaded", method.title()))
          .note((*first->second)->place, "calls are stored by name, so rename this one or that");
    }
    for (const Parameter& parameter : method->parameters) {
      const Type& type = parameter.type.unreferenced();
      if (type.name == "std::basic_string_view" && type.parts.at(0).kind == Kind::character)
        continue;
      if (const std::string why = storability.obstacle(type); !why.empty()) {
        diagnostics
            .error(parameter.place,
                   std::format("durable method '{}' cannot store this argument: {}", method.title(),
                               why))
            .note(
                "numbers, std::string, enums, chrono durations, system_clock times and dates can "
                "be stored, and optionals, pairs, vectors, maps and plain structs of them");
      }
    }
  }
}

}  // namespace mainspring::codegen
