#pragma once

#include "base/suggest.hpp"
#include "config/app_settings.hpp"

#include <map>
#include <ranges>
#include <vector>

namespace mainspring::detail {

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

/// "there is no executor named 'mial'; did you mean 'mail'?"
inline std::string no_such(std::string_view kind, std::string_view name,
                           const std::vector<std::string_view>& known, std::string_view hint = {}) {
  const std::string suggestion = did_you_mean(name, known);
  return "there is no " + std::string(kind) + " named '" + std::string(name) + "'" +
         (suggestion.empty() && !hint.empty() ? "; " + std::string(hint) : suggestion);
}

template <class T>
std::vector<std::string_view> names_in(const ByName<T>& items) {
  return {std::from_range, std::views::keys(items)};
}

/// Throws Error, with the place, if there is none.
auto& look_up(auto& items, std::string_view kind, const Reference& wanted,
              std::string_view hint = {}) {
  if (const auto found = items.find(wanted.name); found != items.end()) return found->second;
  fail_at(wanted.where, no_such(kind, wanted.name, names_in(items), hint), ErrorCode::not_found);
}

/// Throws Error if the name is taken. `kind` comes with its article.
template <class T>
void add_named(ByName<T>& items, std::string_view kind, const std::string& name,
               std::type_identity_t<T> item) {
  if (items.try_emplace(name, std::move(item)).second) return;
  throw Error("there is already " + std::string(kind) + " named '" + name + "'",
              ErrorCode::name_taken);
}

}  // namespace mainspring::detail
