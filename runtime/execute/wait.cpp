#include "execute/wait.hpp"

#include "execute/this_thread.hpp"
#include "execute/work_tracker.hpp"

#include <algorithm>
#include <thread>

namespace mainspring::detail {

constinit std::atomic<std::uint32_t> progress_epoch{0};

Deadline Deadline::after(const Clock& clock, Duration timeout) noexcept {
  timeout = std::clamp(timeout, Duration::zero(), max_duration);
  return {clock.uptime() + timeout, std::chrono::steady_clock::now() + timeout};
}

void wake_waiters() noexcept {
  std::uint32_t epoch = progress_epoch | 1;
  if (progress_epoch.compare_exchange_strong(epoch, epoch + 1)) futex_wake_all(&progress_epoch);
}

bool wait_until(Clock& clock, const std::function<bool()>& done, const Deadline& deadline) {
  using namespace std::chrono_literals;
  constexpr int prompt_wakes = 100;
  if (done()) return true;
  const auto parked = WorkTracker::park(done);
  const bool moves_clock = clock.is_manual() && !this_thread.pool;
  Backoff backoff;
  for (int wakes = 0;; wakes = std::min(wakes + 1, prompt_wakes)) {
    const std::uint32_t epoch = progress_epoch.fetch_or(1) | 1;
    if (done()) return true;
    const Duration left = std::min(deadline.uptime - std::max(clock.uptime(), 0ns),
                                   deadline.real_time - std::chrono::steady_clock::now());
    if (left <= 0ns) return false;
    if (moves_clock) {
      if (!clock.let_time_pass(deadline.uptime)) backoff.pause();
    } else {
      futex_wait(progress_epoch, epoch, std::min<Duration>(left, 24h));
      // Other work is streaming past, and must not pay for a wake-up each time.
      if (wakes == prompt_wakes && !done()) std::this_thread::sleep_for(200us);
    }
  }
}

}  // namespace mainspring::detail
