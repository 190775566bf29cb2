#include "schedule/due_queue.hpp"

namespace mainspring::detail {

ChunkPool::Chunk* ChunkPool::take() {
  if (!free_) {
    constexpr std::size_t chunks_per_block = 32;
    Chunk* block = blocks_.emplace_back(std::make_unique<Chunk[]>(chunks_per_block)).get();
    for (std::size_t i = chunks_per_block; i-- > 0;) give(&block[i]);
  }
  Chunk* chunk = std::exchange(free_, free_->next);
  chunk->next = nullptr;
  chunk->begin = chunk->end = 0;
  return chunk;
}

DueQueue::Bucket DueQueue::take_bucket(unsigned index) noexcept {
  const unsigned level = index / radix;
  digits_in_use_[level] &= ~(std::uint64_t{1} << (index % radix));
  if (digits_in_use_[level] == 0) levels_in_use_ &= ~(1U << level);
  return std::exchange(buckets_[index], {});
}

EntryList DueQueue::open_first_bucket() {
  Bucket bucket = take_bucket(first_bucket());
  base_ = std::max(base_, key_of(bucket.earliest));
  if (key_of(bucket.latest) <= base_) return bucket.entries;
  while (!bucket.entries.empty()) place(bucket.entries.pop(pool_));
  return {};
}

void DueQueue::keep_only(const std::function<bool(const Entry&)>& wanted) {
  EntryList kept;
  while (levels_in_use_ != 0) {
    for (EntryList all = take_bucket(first_bucket()).entries; !all.empty();) {
      const Entry entry = all.pop(pool_);
      if (!wanted(entry)) continue;
      kept.push(entry, pool_);
    }
  }
  base_ = 0;
  size_ = 0;
  while (!kept.empty()) push(kept.pop(pool_));
}

}  // namespace mainspring::detail
