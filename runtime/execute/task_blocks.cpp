// Callers take blocks and workers give them back, which malloc does slowly. Each thread keeps a
// few, and they pass between threads in batches.
#include <mainspring/task.hpp>

#include "base/adaptive_mutex.hpp"
#include "base/platform.hpp"

#include <array>
#include <vector>

namespace mainspring::detail {
namespace {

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
  bool has_ended;
};
constinit thread_local ThreadBlocks thread_blocks{};

void free_thread_blocks() noexcept {
  while (thread_blocks.count != 0) ::operator delete(thread_blocks.blocks[--thread_blocks.count]);
}

bool can_keep_blocks() noexcept {
  struct AtThreadEnd {
    ~AtThreadEnd() {
      free_thread_blocks();
      thread_blocks.has_ended = true;
    }
  };
  if (thread_blocks.has_ended) return false;
  thread_local const AtThreadEnd registered;
  return true;
}

}  // namespace

void* take_block() {
  if (thread_blocks.count == 0) {
    auto& spare = per_process<SpareBatches>();
    std::unique_lock lock(spare.mutex);
    if (spare.batches.empty() || !can_keep_blocks()) {
      lock.unlock();
      return ::operator new(Task::inline_size);
    }
    thread_blocks.blocks = spare.batches.back();
    thread_blocks.count = blocks_per_batch;
    spare.batches.pop_back();
  }
  return thread_blocks.blocks[--thread_blocks.count];
}

void give_block(void* block) noexcept {
  if (!can_keep_blocks()) return ::operator delete(block);
  if (thread_blocks.count == blocks_per_batch) {
    auto& spare = per_process<SpareBatches>();
    std::unique_lock lock(spare.mutex);
    if (spare.batches.size() < most_spare_batches) {
      spare.batches.push_back(thread_blocks.blocks);
      thread_blocks.count = 0;
    }
    lock.unlock();
    free_thread_blocks();
  }
  thread_blocks.blocks[thread_blocks.count++] = block;
}

}  // namespace mainspring::detail
