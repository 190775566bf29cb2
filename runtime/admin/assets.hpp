#pragma once

#include <span>
#include <string_view>

namespace mainspring::detail::admin {

/// A file of web/.
struct Asset {
  std::string_view name;
  std::string_view content_type;
  std::string_view content;
};

/// embed.py writes the definition.
std::span<const Asset> assets() noexcept;

}  // namespace mainspring::detail::admin
