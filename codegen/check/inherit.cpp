#include "check/rules.hpp"

#include <set>
#include <unordered_map>

namespace mainspring::codegen {
namespace {

// The nearest declaration decides for each name: its annotations replace the inherited ones.
void merge(Annotations& own, const Annotations& inherited) {
  const std::size_t decided = own.size();
  for (const Annotation& annotation : inherited) {
    const auto same_name = [&](const Annotation& other) { return other.name == annotation.name; };
    if (std::none_of(own.begin(), own.begin() + static_cast<std::ptrdiff_t>(decided), same_name)) {
      own.push_back(annotation);
    }
  }
}

// Whether a value of it can be destroyed, as std::unique_ptr<OnlyDeclared> cannot.
bool is_complete(const Type& type) {
  const bool owns_parts = (type.name.starts_with("std::") || type.name == "mainspring::Future") &&
                          type.name != "std::shared_ptr" && type.name != "std::weak_ptr";
  return !type.is_incomplete &&
         (!owns_parts || std::all_of(type.parts.begin(), type.parts.end(), is_complete));
}

bool can_be_called(const Method& method) {
  const auto is_whole = [](const Parameter& p) { return is_complete(p.type); };
  return method.obstacle.empty() && !method.is_operator && is_complete(method.result) &&
         std::all_of(method.parameters.begin(), method.parameters.end(), is_whole);
}

// Clang knows what a method overrides, except through a base that depends on a template parameter.
bool may_override(const Method& method, const TableMethod& inherited) {
  const auto same = [](const Parameter& a, const Parameter& b) {
    const auto is_open = [](const Type& t) {
      return t.spelling.find("-parameter-") != std::string::npos;
    };
    return a.type.spelling == b.type.spelling || is_open(a.type) || is_open(b.type);
  };
  return inherited->is_virtual && inherited->name == method.name &&
         inherited->is_const == method.is_const &&
         std::equal(method.parameters.begin(), method.parameters.end(),
                    inherited->parameters.begin(), inherited->parameters.end(), same);
}

// Every member of a class and its bases, annotated or not.
struct Flat {
  Table table;
  /// The ids of the methods that are overridden, and so are not in the table.
  std::set<std::string> overridden;
};

class Flattener {
 public:
  const Flat& flatten(const Class& type) {
    if (const auto known = done_.find(&type); known != done_.end()) return known->second;
    Flat flat;
    flat.table.type = &type;
    flat.table.annotations = type.annotations;
    for (const Base& base : type.bases) add_base(flat, base);
    add_methods(flat, type);
    for (const Field& field : type.fields) {
      flat.table.fields.push_back({&field, &type, field.annotations, field.access});
    }
    std::vector<TableMethod>& methods = flat.table.methods;
    std::erase_if(methods, [&](const TableMethod& m) { return flat.overridden.contains(m->id); });
    flat.table.is_abstract = type.is_abstract || std::any_of(methods.begin(), methods.end(),
                                                             [](auto& m) { return m->is_pure; });
    return done_[&type] = std::move(flat);
  }

 private:
  void add_base(Flat& flat, const Base& base) {
    const Flat& from = flatten(*base.type);
    Table& table = flat.table;
    Annotations inherited = from.table.annotations;
    for (Annotation& annotation : inherited) {
      if (annotation.name == "component") annotation.arguments.clear();  // A name names one class.
    }
    merge(table.annotations, inherited);
    flat.overridden.insert(from.overridden.begin(), from.overridden.end());
    add_members(table.methods, from.table.methods, base.access);
    add_members(table.fields, from.table.fields, base.access);

    std::vector<Base> bases = from.table.bases;
    bases.push_back(base);
    for (Base& added : bases) {
      if (added.shared_in == nullptr && base.is_virtual) added.shared_in = base.type;
    }
    for (const Base& added : bases) {
      const auto same = [&](const Base& known) {
        return known.type == added.type && known.shared_in != nullptr &&
               known.shared_in == added.shared_in;
      };
      if (std::none_of(table.bases.begin(), table.bases.end(), same)) table.bases.push_back(added);
    }
  }

  // A member that is reached by two paths is there once.
  template <class Entry>
  static void add_members(std::vector<Entry>& members, const std::vector<Entry>& inherited,
                          Access through) {
    std::set<const void*> known;
    for (const Entry& member : members) known.insert(member.declared);
    for (Entry member : inherited) {
      member.access = std::max(member.access, through);
      if (!known.contains(member.declared)) members.push_back(std::move(member));
    }
  }

  static void add_methods(Flat& flat, const Class& type) {
    std::vector<TableMethod>& methods = flat.table.methods;
    std::unordered_multimap<std::string_view, std::size_t> inherited_by_name;
    for (std::size_t i = 0; i < methods.size(); ++i) inherited_by_name.emplace(methods[i]->name, i);
    const Annotation* class_async = find(flat.table.annotations, "async");

    for (const Method& method : type.methods) {
      TableMethod entry{{&method, &type, method.annotations, method.access}};
      std::set<std::size_t> overridden;
      const auto [first, last] = inherited_by_name.equal_range(method.name);
      for (auto candidate = first; candidate != last; ++candidate) {
        const TableMethod& inherited = methods[candidate->second];
        if (contains(method.overrides, inherited->id) ||
            (type.is_templated && inherited.owner->is_templated &&
             may_override(method, inherited))) {
          overridden.insert(candidate->second);
        }
      }
      for (const std::size_t index : overridden) {
        merge(entry.annotations, methods[index].annotations);
        flat.overridden.insert(methods[index]->id);
      }
      entry.is_virtual = method.is_virtual || !overridden.empty();
      if (class_async != nullptr && method.access == Access::public_ && !method.is_operator &&
          method.obstacle != "deleted") {
        merge(entry.annotations, {*class_async});
      }
      methods.push_back(std::move(entry));
    }
  }

  std::unordered_map<const Class*, Flat> done_;
};

bool lists_public_members(const Table& table) {
  return table.is_component() ||
         std::any_of(table.annotations.begin(), table.annotations.end(),
                     [](const Annotation& annotation) { return !annotation.is_built_in(); });
}

template <class Entry>
bool is_listed(const Entry& member, const Table& table) {
  // What a library's base offers is not the class's own interface, and may not even compile.
  const bool from_library =
      member.owner != table.type && (member.owner->is_system || member.owner->is_templated);
  return member.access == Access::public_ && !from_library && !table.is_repeated(member.owner);
}

}  // namespace

std::vector<Table> inherit(std::span<const Class* const> classes) {
  Flattener flattener;
  std::vector<Table> tables;
  for (const Class* type : classes) {
    Table table = flattener.flatten(*type).table;
    const bool all_public = lists_public_members(table);
    std::erase_if(table.methods, [&](const TableMethod& method) {
      return method.annotations.empty() &&
             !(all_public && is_listed(method, table) && can_be_called(*method.declared) &&
               !(method->is_overloaded && method.owner->is_templated));
    });
    std::erase_if(table.fields, [&](const TableField& field) {
      // A static constant may have no definition to point at.
      return field.annotations.empty() &&
             !(all_public && is_listed(field, table) && field->is_addressable && !field->is_static);
    });
    tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace mainspring::codegen
