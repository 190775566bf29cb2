#pragma once

#include <mainspring/time.hpp>
#include "base/adaptive_mutex.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace mainspring::detail {

/// Says when a job next has something to start. It is never searched for: a change to the job makes
/// it stale instead.
struct Entry {
  Duration due;
  std::uint32_t job;
  /// Its job's generation, which is even; plus 1 if the job has an executor of its own, and is not
  /// run in a batch. Bit fields would be copied one by one.
  std::uint32_t stamp;

  [[nodiscard]] bool is_direct() const noexcept { return stamp % 2 != 0; }
};

/// Owns the memory of entry lists, and reuses it, so that a steady load allocates nothing.
class ChunkPool {
 public:
  struct Chunk {
    Chunk* next;
    std::uint32_t begin, end;
    std::array<Entry, 63> entries;
  };

  Chunk* take();
  void give(Chunk* chunk) noexcept { chunk->next = std::exchange(free_, chunk); }

 private:
  Chunk* free_ = nullptr;
  std::vector<std::unique_ptr<Chunk[]>> blocks_;
};

/// First in, first out.
class EntryList {
 public:
  [[nodiscard]] bool empty() const noexcept { return head_ == nullptr; }

  void push(const Entry& entry, ChunkPool& pool) {
    if (!tail_ || tail_->end == tail_->entries.size()) [[unlikely]] {
      ChunkPool::Chunk* chunk = pool.take();
      (tail_ ? tail_->next : head_) = chunk;
      tail_ = chunk;
    }
    tail_->entries[tail_->end++] = entry;
    has_had_direct_ |= entry.is_direct();
  }

  /// Takes all of `other` at once, if that is long and has no direct entry.
  void splice_if_plain(EntryList& other) noexcept {
    if (other.has_had_direct_ || other.head_ == other.tail_) return;
    (tail_ ? tail_->next : head_) = other.head_;
    tail_ = std::exchange(other, {}).tail_;
  }

  Entry pop(ChunkPool& pool) noexcept {
    const Entry entry = head_->entries[head_->begin++];
    if (head_->begin == head_->end) [[unlikely]] {
      pool.give(std::exchange(head_, head_->next));
      if (!head_) tail_ = nullptr;
      if (head_ && head_->next) prefetch_to_write(*head_->next);
    }
    return entry;
  }

  /// An entry about `distance` places from the front, if there is one: for prefetching.
  [[nodiscard]] const Entry* ahead(std::uint32_t distance) const noexcept {
    if (!head_) return nullptr;
    const std::uint32_t index = head_->begin + distance;
    if (index < head_->end) return &head_->entries[index];
    const ChunkPool::Chunk* next = head_->next;
    return next && index - head_->end < next->end ? &next->entries[index - head_->end] : nullptr;
  }

 private:
  ChunkPool::Chunk* head_ = nullptr;
  ChunkPool::Chunk* tail_ = nullptr;
  bool has_had_direct_ = false;
};

/// Entries by time: a hierarchical timing wheel without ticks. A push is O(1), and an entry moves
/// at most once for each of the 11 levels on its way out. Each bucket knows its earliest and latest
/// time, so the alarm can be exact, and entries that are due together leave without being sorted.
class DueQueue {
 public:
  static constexpr Duration disorder = std::chrono::microseconds(300);

  explicit DueQueue(ChunkPool& pool) noexcept : pool_(pool) {}

  // An entry goes to the lowest level whose wheel reaches it within one turn from the base. One
  // that is already past goes where the base itself would.
  [[gnu::always_inline]] void push(const Entry& entry) {
    // Jobs that run together are due together again.
    if (Bucket& last = buckets_[last_used_];
        entry.due >= last.earliest && entry.due <= last.latest) {
      return last.entries.push(entry, pool_);
    }
    const std::uint64_t key = std::max(key_of(entry.due), base_);
    auto level = static_cast<unsigned>(63 - std::countl_zero((key - base_) | 1)) / digit_bits;
    if ((key >> (level * digit_bits)) - (base_ >> (level * digit_bits)) >= radix) ++level;
    const unsigned digit = digit_of(key, level);
    last_used_ = level * radix + digit;
    Bucket& bucket = buckets_[last_used_];
    bucket.entries.push(entry, pool_);
    bucket.earliest = std::min(bucket.earliest, entry.due);
    bucket.latest = std::max(bucket.latest, entry.due);
    digits_in_use_[level] |= std::uint64_t{1} << digit;
    levels_in_use_ |= 1U << level;
  }

  /// The earliest time in the queue, or Duration::max().
  [[nodiscard]] Duration earliest() const noexcept {
    return levels_in_use_ == 0 ? Duration::max() : buckets_[first_bucket()].earliest;
  }

  /// Passes what is due at `now` to `take`, in lists that it must empty, and in order of time but
  /// for `disorder`. `now` may go back.
  template <class Take>
  void pop_due(Duration now, Take take) {
    if (key_of(now) < base_) keep_only([](const Entry&) { return true; });
    while (levels_in_use_ != 0) {
      const unsigned first = first_bucket();
      if (buckets_[first].earliest > now) return;
      take(open(first, now));
    }
  }

  void keep_only(const std::function<bool(const Entry&)>& wanted);

 private:
  static constexpr unsigned digit_bits = 6, radix = 1U << digit_bits, levels = 11;

  struct Bucket {
    EntryList entries;
    Duration earliest = Duration::max();
    Duration latest = Duration::min();
  };

  static std::uint64_t key_of(Duration time) noexcept {
    return static_cast<std::uint64_t>(time.count()) ^ (std::uint64_t{1} << 63);
  }

  static unsigned digit_of(std::uint64_t key, unsigned level) noexcept {
    return static_cast<unsigned>(key >> (level * digit_bits)) % radix;
  }

  [[nodiscard]] unsigned first_bucket() const noexcept;
  Bucket take_bucket(unsigned index) noexcept;
  /// The first bucket's entries, if they are due together. If not, spreads them over lower levels.
  EntryList open(unsigned first, Duration now);

  ChunkPool& pool_;
  std::uint64_t base_ = 0;
  unsigned levels_in_use_ = 0, last_used_ = 0;
  std::array<std::uint64_t, levels> digits_in_use_{};
  std::array<Bucket, std::size_t{levels} * radix> buckets_{};
};

}  // namespace mainspring::detail
