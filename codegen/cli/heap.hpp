#pragma once

namespace mainspring::codegen {

/// Sets this process up for parsing, which makes many small objects and frees almost none. Call it
/// first, before any thread starts.
void prepare_heap_for_parsing() noexcept;

}  // namespace mainspring::codegen
