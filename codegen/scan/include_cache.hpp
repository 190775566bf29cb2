#pragma once

#include "scan/overlay.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mainspring::codegen {

struct Precompiled {
  std::string path;
  /// The headers in it.
  std::vector<std::string> files;
};

/// The precompiled form of `includes` under `flags`, from the cache in `folder` or made now. Any
/// number of processes may share the folder.
///
/// Nothing if they do not compile alone, hold annotations, or cannot be stored: the cache only ever
/// saves time.
std::optional<Precompiled> precompile(const std::string& folder,
                                      std::span<const std::string> includes,
                                      std::span<const std::string> flags, Overlay& overlay,
                                      Sources& sources);

}  // namespace mainspring::codegen
