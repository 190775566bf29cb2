#include "cli/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

namespace mainspring::codegen {

// Page faults are a tenth of a parse. One heap, on huge pages, has hardly any.
void prepare_heap_for_parsing() noexcept {
#ifdef __GLIBC__
  constexpr std::size_t size = std::size_t{512} << 20, page = std::size_t{2} << 20;
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  if (char* space = static_cast<char*>(std::malloc(size))) {
    const std::size_t to_boundary = page - reinterpret_cast<std::uintptr_t>(space) % page;
    madvise(space + to_boundary, size - page, MADV_HUGEPAGE);
    std::free(space);
  }
#endif
}

}  // namespace mainspring::codegen
