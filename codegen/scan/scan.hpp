#pragma once

#include "model/diagnostics.hpp"
#include "model/model.hpp"
#include "scan/flags.hpp"

#include <string>
#include <vector>

namespace mainspring::codegen {

struct ScanRequest {
  std::string input;
  /// The generated header, which the input may include. May be empty.
  std::string output{};
  Flags flags{};
  std::vector<std::string> user_namespaces{};
  /// The attributes, in those namespaces, that wrap calls.
  std::vector<std::string> wrappers{};
  /// Classes to treat as if they were marked [[component]].
  std::vector<std::string> components{};
  /// Empty for no cache.
  std::string cache_folder{};
};

/// Reads the input's classes and their annotations. The result is whole only if `diagnostics` gets
/// no error, and points into `sources`. Throws Error if a file cannot be read.
Unit scan(const ScanRequest& request, Sources& sources, Diagnostics& diagnostics);

/// "clang version 19.1.7".
std::string parser_version();

}  // namespace mainspring::codegen
