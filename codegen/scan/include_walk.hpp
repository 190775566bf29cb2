#pragma once

#include "model/source.hpp"
#include "scan/flags.hpp"

#include <optional>
#include <string>
#include <vector>

namespace mainspring::codegen {

/// What an input's `#include` lines lead to, as far as that is certain without preprocessing.
struct IncludeWalk {
  /// The input and the project's own headers, which are expected to change.
  std::vector<const Source*> project_files;
  /// The other headers, as written ("<string>"), up to the first directive that might change what
  /// they mean. These can be read ahead of the input.
  std::vector<std::string> system_includes;

  /// Where the input first includes its own generated header.
  std::optional<Place> own_include;

  /// Another generated header may not be written yet, so what it includes is read in its place.
  /// Nothing is read in place of the input's own.
  struct StandIn {
    Place directive;
    std::string text;
  };
  std::vector<StandIn> stand_ins;
};

/// `own_output` is the file name of the input's generated header.
IncludeWalk walk_includes(const Source& input, const std::string& own_output, const Flags& flags,
                          Sources& sources);

}  // namespace mainspring::codegen
