#include "base/spin_lock.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace mainspring::detail {

void Backoff::pause() noexcept {
  constexpr int spinning_rounds = 5, yielding_rounds = 40, napping_rounds = 20;
  round_ = std::min(round_ + 1, spinning_rounds + yielding_rounds + napping_rounds);
  if (round_ <= spinning_rounds) {
    for (int i = 0; i < 4 << round_; ++i) relax();
  } else if (const int naps = round_ - spinning_rounds - yielding_rounds; naps <= 0) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(naps * std::chrono::microseconds(50));
  }
}

void SpinLock::lock_contended() noexcept {
  Backoff backoff;
  do {
    backoff.pause();
  } while (locked_.load(std::memory_order_relaxed) ||
           locked_.exchange(true, std::memory_order_acquire));
}

}  // namespace mainspring::detail
