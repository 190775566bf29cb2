#include "base/adaptive_mutex.hpp"

#include "base/platform.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace mainspring::detail {

void Backoff::pause() noexcept {
  round_ = std::min(round_ + 1, spinning_rounds + yielding_rounds + napping_rounds);
  if (round_ <= spinning_rounds) {
    for (int i = 0; i < 4 << round_; ++i) relax();
  } else if (const int naps = round_ - spinning_rounds - yielding_rounds; naps <= 0) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(naps * std::chrono::microseconds(50));
  }
}

#if !__has_feature(thread_sanitizer)
void AdaptiveMutex::lock_contended() noexcept {
  Backoff backoff;
  do {
    if (backoff.is_napping()) {
      has_sleeper_ = true;
      // The holder may have looked for sleepers a moment ago, so the sleep has a limit.
      futex_wait(locked_, 1, std::chrono::milliseconds(1));
    } else {
      backoff.pause();
    }
  } while (locked_.load(std::memory_order_relaxed) != 0 ||
           locked_.exchange(1, std::memory_order_acquire) != 0);
}

void AdaptiveMutex::unlock_and_wake() noexcept {
  has_sleeper_ = false;
  locked_.store(0, std::memory_order_release);
  futex_wake_all(&locked_);
}
#endif

}  // namespace mainspring::detail
