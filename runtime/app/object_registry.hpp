#pragma once

#include "app/managed_object.hpp"

#include <list>
#include <unordered_map>

namespace mainspring::detail {

/// An App's objects: in the order added, by identity and by instance. The App's lock guards it.
class ObjectRegistry {
 public:
  /// Throws Error if it is there already.
  void add(const std::shared_ptr<ManagedObject>& object) {
    const auto [entry, is_new] = by_identity_.try_emplace(object->erased().identity);
    if (!is_new)
      throw Error("this " + object->qualify(object->type().name) + " has been added already",
                  ErrorCode::name_taken);
    entry->second = in_order_.insert(in_order_.end(), object);
    if (!object->instance().empty()) by_instance_[object->instance()].push_back(object);
  }

  /// False if it is gone already.
  bool erase(const ManagedObject& object) noexcept {
    const auto found = by_identity_.find(object.erased().identity);
    if (found == by_identity_.end() || found->second->get() != &object) return false;
    if (const auto named = by_instance_.find(object.instance()); named != by_instance_.end()) {
      Objects& objects = named->second;
      objects.erase(std::find(objects.rbegin(), objects.rend(), *found->second).base() - 1);
      if (objects.empty()) by_instance_.erase(named);
    }
    in_order_.erase(found->second);
    by_identity_.erase(found);
    return true;
  }

  [[nodiscard]] Objects all() const { return {in_order_.begin(), in_order_.end()}; }
  // These two throw Error if there is none.
  [[nodiscard]] Objects find(const void* identity) const {
    const auto found = by_identity_.find(identity);
    if (found == by_identity_.end())
      throw Error("cannot remove an object that the App does not have", ErrorCode::not_found);
    return {*found->second};
  }
  [[nodiscard]] Objects find(std::string_view instance) const {
    return look_up(by_instance_, "instance", {std::string(instance), {}});
  }

 private:
  using List = std::list<std::shared_ptr<ManagedObject>>;

  List in_order_;
  std::unordered_map<const void*, List::iterator> by_identity_;
  ByName<Objects> by_instance_;
};

}  // namespace mainspring::detail
