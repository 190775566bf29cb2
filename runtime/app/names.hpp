#pragma once

#include <mainspring/error.hpp>
#include "base/suggest.hpp"

#include <map>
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
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const auto& [name, item] : items) names.emplace_back(name);
  return names;
}

}  // namespace mainspring::detail
