#pragma once

#include <atomic>
#include <cstddef>

namespace mainspring::detail {

inline constexpr std::size_t cache_line = 64;

/// Tells the processor that this thread is spinning.
inline void relax() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Asks for the cache lines of `object`, which this thread will soon change.
template <class T>
void prefetch_to_write(const T& object) noexcept {
  const auto* bytes = reinterpret_cast<const char*>(&object);
  for (std::size_t offset = 0; offset < sizeof(T); offset += cache_line) {
#if defined(__x86_64__)
    // Without -mprfchw, the builtin would only ask to read.
    asm volatile("prefetchw %0" : : "m"(bytes[offset]));
#else
    __builtin_prefetch(bytes + offset, 1);
#endif
  }
}

/// Waits a little longer each time: spins, then yields, then naps for up to a millisecond.
class Backoff {
 public:
  void pause() noexcept;

 private:
  int round_ = 0;
};

/// For sections of a few nanoseconds. Unlocking is a plain store and never a system call, so a
/// thread that takes the lock millions of times a second does not pay for those that wait.
class SpinLock {
 public:
  void lock() noexcept {
    if (locked_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      lock_contended();
  }
  void unlock() noexcept { locked_.store(false, std::memory_order_release); }

 private:
  void lock_contended() noexcept;

  std::atomic<bool> locked_{false};
};

}  // namespace mainspring::detail
