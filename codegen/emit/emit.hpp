#pragma once

#include "model/table.hpp"

#include <span>
#include <string>

namespace mainspring::codegen {

/// The text of the header that will lie at `output`. Throws Error if it cannot include the input.
std::string emit_header(const Unit& unit, std::span<const Table> tables, const std::string& output);

/// A Make rule by which `output` depends on `files`, and an empty rule for each of them.
std::string emit_depfile(const std::string& output, std::span<const std::string> files);

}  // namespace mainspring::codegen
