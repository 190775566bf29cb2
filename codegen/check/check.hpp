#pragma once

#include "model/diagnostics.hpp"
#include "model/table.hpp"

#include <vector>

namespace mainspring::codegen {

/// Normalises the annotations of `unit`, works out what each class inherits, and reports all that
/// could not work. Returns the table of each class that has, or inherits, an annotation.
std::vector<Table> check(Unit& unit, TimePoint now, Diagnostics& diagnostics);

}  // namespace mainspring::codegen
