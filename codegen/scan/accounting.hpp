#pragma once

#include "scan/annotation_reader.hpp"

#include <set>
#include <span>

namespace mainspring::codegen {

/// Reports each attribute that Clang attached to nothing, unless the compiler will skip it too.
/// `files_read` are searched for macros that tell compilers apart.
void account_for_marks(const TranslationUnit& unit, const Overlay& overlay,
                       const std::set<std::size_t>& attached,
                       const std::set<const Source*>& relevant,
                       std::span<const std::string> files_read, Sources& sources,
                       Diagnostics& diagnostics);

/// The error for an attribute that stands where it belongs to no declaration.
void report_misplaced(const Overlay::Mark& mark, const Place& place, const Overlay& overlay,
                      Diagnostics& diagnostics);

}  // namespace mainspring::codegen
