#include "execute/task_queue.hpp"

#include <algorithm>

namespace mainspring::detail {

bool TaskQueue::push(Task& task, std::size_t allowance) {
  const std::lock_guard lock(push_lock_);
  const std::uint64_t finished = finished_.load(std::memory_order_acquire);
  const std::size_t unfinished = pushed_ - finished;
  if (unfinished >= limit_ && unfinished - limit_ >= allowance) return false;
  if (unfinished >= size_) grow();
  append(task);
  quiet_until_ = std::max(pushed_, finished + std::min(limit_, size_));
  return true;
}

void TaskQueue::grow() {
  const std::size_t size = std::max<std::size_t>(4, 2 * size_);
  auto cells = std::make_unique<Cell[]>(size);
  const std::lock_guard lock(pop_lock_);
  for (std::uint64_t position = popped_; position != pushed_; ++position) {
    cells[position & (size - 1)].task = std::move(cell(position));
  }
  cells_.swap(cells);
  size_ = size;
}

bool TaskQueue::evict(Task& task) noexcept {
  const std::lock_guard lock(pop_lock_);
  pushed_seen_ = published_.load(std::memory_order_acquire);
  std::uint64_t position = popped_;
  while (position != pushed_seen_ && cell(position).exempt()) ++position;
  if (position == pushed_seen_) return false;
  task = std::move(cell(position));
  for (; position != popped_; --position) cell(position) = std::move(cell(position - 1));
  ++popped_;
  return true;
}

void TaskQueue::finish(std::size_t count) noexcept {
  std::unique_lock lock(pop_lock_);
  const bool wake = count_finished(count);
  lock.unlock();
  if (wake) announce_room();
}

void TaskQueue::set_flag(bool flagged) noexcept {
  const std::lock_guard lock(push_lock_);
  flagged_ = flagged;
}

bool TaskQueue::flag_if_empty() noexcept {
  const std::lock_guard lock(push_lock_);
  if (!empty()) return false;
  flagged_ = true;
  return true;
}

void TaskQueue::wait_for_room() noexcept {
  const std::uint32_t epoch = room_epoch_;
  {
    const std::lock_guard lock(pop_lock_);
    if (published_ - finished_ < limit_) return;
    room_wanted_ = true;
  }
  room_epoch_.wait(epoch);
}

void TaskQueue::announce_room() noexcept {
  ++room_epoch_;
  room_epoch_.notify_all();
}

void TaskQueue::trim() noexcept {
  for (;;) {
    Task spent;
    std::unique_lock pushing(push_lock_);
    std::unique_lock popping(pop_lock_);
    if (empty()) return;
    if (cell(popped_).spent()) {
      spent = std::move(cell(popped_));
      ++popped_;
      pushed_seen_ = pushed_;
      if (count_finished(1)) announce_room();
    } else if (cell(pushed_ - 1).spent()) {
      spent = std::move(cell(--pushed_));
      published_ = pushed_seen_ = quiet_until_ = pushed_;
      if (std::exchange(room_wanted_, false)) announce_room();
    } else {
      return;
    }
    popping.unlock();
    pushing.unlock();
    spent.dismiss();  // That can run a user's destructor.
  }
}

void TaskQueue::shrink() noexcept {
  constexpr std::size_t size_worth_keeping = 16384;
  std::unique_ptr<Cell[]> cells;
  const std::lock_guard pushing(push_lock_);
  if (size_ <= size_worth_keeping || pushed_ != finished_) return;
  const std::lock_guard popping(pop_lock_);
  cells_.swap(cells);
  size_ = 0;
  quiet_until_ = pushed_;
}

TaskQueue::Counts TaskQueue::counts() const noexcept {
  const std::lock_guard lock(pop_lock_);
  return {.pushed = published_, .popped = popped_, .finished = finished_};
}

}  // namespace mainspring::detail
