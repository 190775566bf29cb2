// Callers take blocks and workers give them back, which malloc does slowly. Each thread keeps a
// few, and they pass between threads in batches.
#include <mainspring/task.hpp>

#include "base/adaptive_mutex.hpp"
#include "base/platform.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

namespace mainspring::detail {
namespace {

// Each size class is twice the one before, and half as many of its batches are kept.
constexpr std::size_t smallest_block = 128,
                      size_classes = std::bit_width(largest_block / smallest_block);
constexpr std::size_t blocks_per_batch = 32, most_spare_batches = 512;
using BlockBatch = std::array<void*, blocks_per_batch>;

struct SpareBatches {
  SpareBatches() { batches.reserve(most_spare_batches); }

  AdaptiveMutex mutex;
  std::vector<BlockBatch> batches;
};

// It has no destructor, because an App with static storage still runs tasks after those.
struct ThreadBlocks {
  BlockBatch blocks;
  std::size_t count;

  void free_all() noexcept {
    while (count != 0) ::operator delete(blocks[--count]);
  }
};
constinit thread_local std::array<ThreadBlocks, size_classes> thread_blocks{};

bool can_keep_blocks() noexcept {
  constinit thread_local bool has_ended = false;
  struct AtThreadEnd {
    ~AtThreadEnd() {
      std::ranges::for_each(thread_blocks, &ThreadBlocks::free_all);
      has_ended = true;
    }
  };
  if (has_ended) return false;
  thread_local const AtThreadEnd registered;
  return true;
}

std::size_t class_of(std::size_t size) noexcept {
  return static_cast<std::size_t>(std::bit_width((size - 1) / smallest_block));
}

SpareBatches& spare_batches(std::size_t size) {
  return per_process<std::array<SpareBatches, size_classes>>()[class_of(size)];
}

}  // namespace

void* take_block(std::size_t size) {
  ThreadBlocks& own = thread_blocks[class_of(size)];
  if (own.count == 0) {
    SpareBatches& spare = spare_batches(size);
    std::unique_lock lock(spare.mutex);
    if (spare.batches.empty() || !can_keep_blocks()) {
      lock.unlock();
      return ::operator new(smallest_block << class_of(size));
    }
    own = {spare.batches.back(), blocks_per_batch};
    spare.batches.pop_back();
  }
  return own.blocks[--own.count];
}

void give_block(void* block, std::size_t size) noexcept {
  if (!can_keep_blocks()) return ::operator delete(block);
  ThreadBlocks& own = thread_blocks[class_of(size)];
  if (own.count == blocks_per_batch) {
    SpareBatches& spare = spare_batches(size);
    std::unique_lock lock(spare.mutex);
    if (spare.batches.size() < most_spare_batches >> class_of(size)) {
      spare.batches.push_back(own.blocks);
      own.count = 0;
    }
    lock.unlock();
    own.free_all();
  }
  own.blocks[own.count++] = block;
}

}  // namespace mainspring::detail
