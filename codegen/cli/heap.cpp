#include "cli/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

// For LeakSanitizer: libclang 16 leaks a little when it reports an error.
extern "C" const char* __lsan_default_suppressions() { return "leak:libLLVM"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }

namespace mainspring::codegen {

// Page faults are a tenth of a parse. One heap, on huge pages, has hardly any.
void prepare_heap_for_parsing() noexcept {
#ifdef __GLIBC__
  constexpr std::size_t size = std::size_t{512} << 20, page = std::size_t{2} << 20;
  if (mallopt(M_ARENA_MAX, 1) != 1) return;  // It is another allocator.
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
