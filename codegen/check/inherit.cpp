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
  return !type.may_be_incomplete &&
         (!owns_parts || std::all_of(type.parts.begin(), type.parts.end(), is_complete));
}

bool can_be_called(const Method& method) {
  const auto is_whole = [](const Parameter& p) { return is_complete(p.type); };
  return method.obstacle.empty() && !method.is_operator && is_complete(method.result) &&
         std::all_of(method.parameters.begin(), method.parameters.end(), is_whole);
}

bool may_be_same_type(const std::string& a, const std::string& b) {
  return a == b || a.contains('?') || b.contains('?');
}

template <class Compare>
bool have_one_signature(const Method& a, const Method& b, Compare same_type) {
  return a.name == b.name && a.is_const == b.is_const && a.qualifier == b.qualifier &&
         std::equal(a.signature.begin(), a.signature.end(), b.signature.begin(), b.signature.end(),
                    same_type);
}

// Which of `candidates` a method of `type` overrides. Clang says so, but not through a base that
// depends on a template parameter, and by an id that all the instances of a template share.
std::vector<const TableMethod*> overridden_among(std::span<const TableMethod* const> candidates,
                                                 const Method& method, const Class& type) {
  const auto is_named = [&](const TableMethod* m) { return contains(method.overrides, (*m)->id); };
  const auto is_exact = [&](const TableMethod* m) {
    return m->is_virtual && have_one_signature(method, *m->declared, std::equal_to());
  };
  const bool has_exact = std::any_of(candidates.begin(), candidates.end(), is_exact);
  const auto fits = [&](const TableMethod* m) {
    return has_exact ? is_exact(m)
                     : m->is_virtual && have_one_signature(method, *m->declared, may_be_same_type);
  };
  const auto is_alone = [&](const TableMethod* one) {
    const auto has_its_id = [&](const TableMethod* m) { return (*m)->id == (*one)->id; };
    return std::count_if(candidates.begin(), candidates.end(), has_its_id) == 1;
  };
  std::vector<const TableMethod*> overridden;
  for (const TableMethod* candidate : candidates) {
    if (is_named(candidate) ? is_alone(candidate) ||
                                  have_one_signature(method, *candidate->declared, may_be_same_type)
                            : type.is_templated && fits(candidate)) {
      overridden.push_back(candidate);
    }
  }
  return overridden;
}

void find_rivals(std::vector<TableMethod>& methods) {
  std::unordered_multimap<std::string_view, const TableMethod*> virtual_by_name;
  for (const TableMethod& method : methods) {
    if (method.is_virtual) virtual_by_name.emplace(method->name, &method);
  }
  const auto same = [](const std::string& a, const std::string& b) {
    return a == b && !a.contains('?');
  };
  for (TableMethod& method : methods) {
    if (method.overridden_for() == nullptr) continue;
    for (auto [other, last] = virtual_by_name.equal_range(method->name); other != last; ++other) {
      const TableMethod& rival = *other->second;
      if (rival.owner != method.owner &&
          have_one_signature(*method.declared, *rival.declared, same)) {
        method.rival = rival.owner;
      }
    }
  }
}

// Every member of a class and its bases, annotated or not.
struct Flat {
  Table table;
  /// The methods that are overridden, and so are not in the table.
  std::set<const Method*> overridden;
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
    std::erase_if(methods,
                  [&](const TableMethod& m) { return flat.overridden.contains(m.declared); });
    // Clang cannot tell what a template leaves pure in a base that depends on its parameters.
    const auto is_pure = [](const TableMethod& method) { return method->is_pure; };
    flat.table.is_abstract =
        type.is_abstract ||
        (type.is_templated && std::any_of(methods.begin(), methods.end(), is_pure));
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
    std::unordered_map<std::string_view, std::vector<const TableMethod*>> inherited_by_name;
    methods.reserve(methods.size() + type.methods.size());  // So that these pointers stay valid.
    for (const TableMethod& method : methods) inherited_by_name[method->name].push_back(&method);
    Annotations of_class = flat.table.annotations;
    std::erase_if(of_class,
                  [](const Annotation& one) { return one.name != "async" && !one.wraps; });

    for (const Method& method : type.methods) {
      TableMethod entry{{&method, &type, method.annotations, method.access}};
      const auto overridden = overridden_among(inherited_by_name[method.name], method, type);
      for (const TableMethod* inherited : overridden) {
        merge(entry.annotations, inherited->annotations);
        flat.overridden.insert(inherited->declared);
      }
      entry.is_virtual = method.is_virtual || !overridden.empty();
      if (method.access == Access::public_ && !method.is_operator && method.obstacle != "deleted") {
        merge(entry.annotations, of_class);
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
    find_rivals(table.methods);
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
