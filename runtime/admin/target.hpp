#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mainspring::detail::admin {

/// The path and query of a request, decoded.
struct Target {
  /// Throws HttpError.
  explicit Target(std::string_view text);

  /// "/" has one, which is empty.
  std::vector<std::string> segments;
  std::map<std::string, std::string, std::less<>> query;
};

}  // namespace mainspring::detail::admin
