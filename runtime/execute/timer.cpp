#include "execute/timer.hpp"

#include "execute/this_thread.hpp"

namespace mainspring::detail {

bool Timer::set(Entry& entry, Duration due) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return false;
  if (!alarm_) {
    alarm_ = clock_.make_alarm([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->ring();
    });
  }
  entry.due = due;
  entries_.insert(entry);
  if (due < alarm_at_) alarm_->set(alarm_at_ = due);
  return true;
}

void Timer::cancel(Entry& entry) noexcept {
  const std::lock_guard lock(mutex_);
  if (entry.is_linked()) entries_.erase(entries_.iterator_to(entry));
}

void Timer::close() noexcept {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  const auto alarm = std::move(alarm_);
  lock.unlock();
}

void Timer::ring() noexcept {
  const Scoped timer(this_thread.is_timer, true);
  std::unique_lock lock(mutex_);
  while (!is_closed_ && !entries_.empty() && entries_.begin()->due <= clock_.uptime()) {
    Entry& entry = *entries_.begin();
    entries_.erase(entries_.begin());
    Task action = entry.expire();
    lock.unlock();
    action();
    lock.lock();
  }
  alarm_at_ = entries_.empty() ? Duration::max() : entries_.begin()->due;
  if (alarm_) alarm_->set(alarm_at_);
}

}  // namespace mainspring::detail
