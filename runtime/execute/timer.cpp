#include "execute/timer.hpp"

#include "execute/pool.hpp"
#include "execute/this_thread.hpp"
#include "execute/wait.hpp"

#include <algorithm>
#include <vector>

namespace mainspring::detail {

PoolOptions helper_options() {
  return {.core_size = 0,
          .max_size = max_pool_threads,
          .queue_capacity = unbounded,
          .keep_alive = std::chrono::seconds(1),
          .thread_name_prefix = "mainspring-"};
}

void Timer::run_apart(Task& task) noexcept try {
  helpers->execute(std::move(task));
} catch (const CallError&) {
  task();  // NOLINT(bugprone-use-after-move): no thread could be started, which leaves it as it was
}

bool Timer::set(Entry& entry, Duration delay) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return false;
  if (!alarm_) {
    alarm_ = clock_.make_alarm([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->ring();
    });
  }
  if (entry.is_linked()) erase(entry);
  const Duration due = entry.due =
      clock_.uptime() + std::clamp(delay, Duration::zero(), max_duration);
  if (entry.is_awaited && awaited_++ == 0) alarm_->set_awaited(true);
  entries_.insert(entry);
  if (due < alarm_at_) alarm_->set(alarm_at_ = due);
  return true;
}

void Timer::cancel(Entry& entry) noexcept {
  const std::lock_guard lock(mutex_);
  if (entry.is_linked()) erase(entry);
}

void Timer::erase(Entry& entry) noexcept {
  entries_.erase(entries_.iterator_to(entry));
  if (entry.is_awaited && --awaited_ == 0 && alarm_) alarm_->set_awaited(false);
}

void Timer::expire_early(const std::function<bool(const Entry&)>& is_chosen) noexcept {
  std::vector<Task> actions;
  std::unique_lock lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    Entry& entry = *next++;
    if (!is_chosen(entry)) continue;
    erase(entry);
    actions.push_back(entry.expire());
  }
  lock.unlock();
  for (Task& action : actions) action();
}

bool Timer::sleep_for(Duration delay, const std::stop_token& stop) {
  struct Wake final : Entry {
    Task expire() noexcept override {
      has_come = true;
      return announce_progress;
    }
    std::atomic<bool> has_come{false};
  } wake;
  wake.is_awaited = true;
  if (!set(wake, delay)) return false;
  const std::stop_callback on_stop(stop, announce_progress);
  wait_until(clock_, [&] { return wake.has_come || stop.stop_requested(); });
  cancel(wake);
  return !stop.stop_requested();
}

void Timer::close() noexcept {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  const auto alarm = std::move(alarm_);
  lock.unlock();
  expire_early(&Entry::is_awaited);
  Pool::behind(*helpers)->release_threads();
}

void Timer::ring() noexcept {
  const Scoped timer(this_thread.is_timer, true);
  std::unique_lock lock(mutex_);
  while (!is_closed_ && !entries_.empty() && entries_.begin()->due <= clock_.uptime()) {
    Entry& entry = *entries_.begin();
    erase(entry);
    Task action = entry.expire();
    lock.unlock();
    action();
    lock.lock();
  }
  alarm_at_ = entries_.empty() ? Duration::max() : entries_.begin()->due;
  if (alarm_) alarm_->set(alarm_at_);
}

}  // namespace mainspring::detail
