#pragma once

#include "scan/annotation_reader.hpp"

#include <span>

/// libclang can evaluate neither a duration nor a string_view. So each constant is encoded as the
/// integer arguments of a type, declared in its class, which a further parse reads back.
namespace mainspring::codegen {

void inject_probes(std::span<const Constant> constants, Overlay& overlay, const Source& input);

/// Stores each constant's value in its argument, or reports why it has none.
void read_probes(std::span<const Constant> constants, const TranslationUnit& probed,
                 Diagnostics& diagnostics);

}  // namespace mainspring::codegen
