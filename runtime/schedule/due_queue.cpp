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

unsigned DueQueue::first_bucket() const noexcept {
  const Bucket* first = nullptr;
  for (unsigned remaining = levels_in_use_; remaining != 0; remaining &= remaining - 1) {
    const auto level = static_cast<unsigned>(std::countr_zero(remaining));
    const unsigned hand = digit_of(base_, level);
    const int ahead = std::countr_zero(std::rotr(digits_in_use_[level], static_cast<int>(hand)));
    const Bucket& bucket = buckets_[level * radix + (hand + static_cast<unsigned>(ahead)) % radix];
    if (!first || bucket.earliest <= first->earliest) first = &bucket;
  }
  return static_cast<unsigned>(first - buckets_.data());
}

EntryList DueQueue::open(unsigned first, Duration now) {
  Bucket bucket = take_bucket(first);
  base_ = std::max(base_, key_of(bucket.earliest));
  const auto width = static_cast<std::uint64_t>(disorder.count());
  if (bucket.latest <= now && key_of(bucket.latest) <= base_ + width) return bucket.entries;
  while (!bucket.entries.empty()) push(bucket.entries.pop(pool_));
  return {};
}

void DueQueue::keep_only(const std::function<bool(const Entry&)>& wanted) {
  EntryList kept;
  while (levels_in_use_ != 0) {
    for (EntryList all = take_bucket(first_bucket()).entries; !all.empty();) {
      if (const Entry entry = all.pop(pool_); wanted(entry)) kept.push(entry, pool_);
    }
  }
  base_ = 0;
  while (!kept.empty()) push(kept.pop(pool_));
}

}  // namespace mainspring::detail
