#pragma once

#include "scan/annotation_reader.hpp"

#include <span>
#include <string>

namespace mainspring::codegen {

/// Fills in `unit`'s classes and shapes: those of the input, those that `components` names, and
/// their bases.
void read_classes(const TranslationUnit& parsed, const FoundAnnotations& found,
                  std::span<const std::string> components, Unit& unit, Diagnostics& diagnostics);

}  // namespace mainspring::codegen
