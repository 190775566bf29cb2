#pragma once

#include <mainspring/task.hpp>
#include "base/adaptive_mutex.hpp"

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace mainspring::detail {

/// A first-in, first-out ring of tasks, which grows to what is needed. Producers and consumers have
/// a lock and a cache line each, and look at the other side only when their own view runs out.
///
/// A task is *unfinished* from its push until its consumer says so, and `limit` bounds those.
class TaskQueue {
 public:
  struct Counts {
    std::uint64_t pushed = 0, popped = 0, finished = 0;
    [[nodiscard]] std::size_t waiting() const noexcept { return pushed - popped; }
  };

  explicit TaskQueue(std::size_t limit) noexcept : limit_(limit) {}

  /// The whole cost of a submission when nobody has to be woken. False if the queue is flagged,
  /// full or must grow: use `push` then.
  bool push_quietly(Task& task) noexcept {
    const std::lock_guard lock(push_lock_);
    if (flagged_ || pushed_ == quiet_until_) return false;
    append(task);
    return true;
  }

  /// False if `limit + allowance` tasks are unfinished.
  bool push(Task& task, std::size_t allowance);

  /// Which tasks `pop` considers. A look at the producers' side costs them a cache miss.
  enum class Look { afresh, at_those_seen };

  /// Counts `finished` earlier tasks as such, and moves the oldest into the empty `task`, if any.
  [[gnu::always_inline]] bool pop(Task& task, std::size_t finished,
                                  Look look = Look::afresh) noexcept {
    std::unique_lock lock(pop_lock_);
    const bool wake = finished != 0 && count_finished(finished);
    const std::uint64_t popped = popped_.load(std::memory_order_relaxed);
    if (popped == pushed_seen_ && look == Look::afresh) {
      pushed_seen_ = published_.load(std::memory_order_acquire);
    }
    const bool found = popped != pushed_seen_;
    if (found) {
      if (popped + prefetch_distance < pushed_seen_) prefetch(popped + prefetch_distance);
      ::new (&task) Task(std::move(cell(popped)));
      popped_.store(popped + 1, std::memory_order_release);
    }
    lock.unlock();
    if (wake) announce_room();
    return found;
  }

  /// Like `pop`, but passes over exempt tasks.
  bool evict(Task& task) noexcept;

  void finish(std::size_t count) noexcept;

  /// A flagged queue sends producers to `push`, where their owner can wake a consumer.
  void set_flag(bool flagged) noexcept;
  /// Flags the queue if it is empty, in one step, so that no task can slip in unannounced.
  bool flag_if_empty() noexcept;

  /// Blocks until a task finishes or `announce_room` is called, unless there is room already.
  void wait_for_room() noexcept;
  void announce_room() noexcept;

  /// Takes out the spent tasks at either end.
  void trim() noexcept;
  /// Frees the memory of a past burst, if the queue is empty.
  void shrink() noexcept;

  [[nodiscard]] bool empty() const noexcept {
    return popped_.load(std::memory_order_relaxed) == published_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] Counts counts() const noexcept;

 private:
  static constexpr std::uint64_t prefetch_distance = 4;

  Task& cell(std::uint64_t position) noexcept { return cells_[position & (size_ - 1)].task; }

  void prefetch(std::uint64_t position) noexcept { prefetch_to_write(cell(position)); }

  void append(Task& task) noexcept {
    if (pushed_ + prefetch_distance < quiet_until_) prefetch(pushed_ + prefetch_distance);
    ::new (&cell(pushed_)) Task(std::move(task));  // Unlike assignment, does not read the cell.
    published_.store(++pushed_, std::memory_order_release);
  }

  // Returns whether a producer is waiting to hear of it.
  bool count_finished(std::size_t count) noexcept {
    finished_.store(finished_.load(std::memory_order_relaxed) + count, std::memory_order_release);
    return room_wanted_ && std::exchange(room_wanted_, false);
  }

  void grow();

  struct alignas(cache_line) Cell {
    Task task;
  };

  // Changed only under both locks.
  std::unique_ptr<Cell[]> cells_;
  std::size_t size_ = 0;
  const std::size_t limit_;

  alignas(cache_line) AdaptiveMutex push_lock_;
  bool flagged_ = true;
  std::uint64_t pushed_ = 0;
  std::uint64_t quiet_until_ = 0;

  alignas(cache_line) std::atomic<std::uint64_t> published_{0};

  alignas(cache_line) mutable AdaptiveMutex pop_lock_;
  bool room_wanted_ = false;
  std::uint64_t pushed_seen_ = 0;
  std::atomic<std::uint64_t> popped_{0};
  std::atomic<std::uint64_t> finished_{0};
  std::atomic<std::uint32_t> room_epoch_{0};
};

}  // namespace mainspring::detail
