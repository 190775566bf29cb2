#pragma once

#include "model/source.hpp"
#include "scan/flags.hpp"

#include <string>
#include <vector>

namespace mainspring::codegen {

/// What an input's `#include` lines lead to, as far as that is certain without preprocessing.
struct IncludeWalk {
  /// The project's own headers, which are expected to change.
  std::vector<const Source*> project_headers;
  /// The other headers, as written ("<string>"), up to the first directive that might change what
  /// they mean. These can be read ahead of the input.
  std::vector<std::string> system_includes;
};

IncludeWalk walk_includes(const Source& input, const Flags& flags, Sources& sources);

}  // namespace mainspring::codegen
