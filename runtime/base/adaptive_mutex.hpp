#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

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
[[gnu::always_inline]] inline void prefetch_to_write(const T& object,
                                                     std::ptrdiff_t size = sizeof(T)) noexcept {
  const auto* bytes = reinterpret_cast<const char*>(&object);
#pragma GCC unroll 4
  for (std::ptrdiff_t offset = 0; offset < size; offset += std::ptrdiff_t{cache_line}) {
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
  [[nodiscard]] bool is_spinning() const noexcept { return round_ < spinning_rounds; }
  [[nodiscard]] bool is_napping() const noexcept {
    return round_ >= spinning_rounds + yielding_rounds;
  }

 private:
  static constexpr int spinning_rounds = 5, yielding_rounds = 40, napping_rounds = 20;

  int round_ = 0;
};

#if __has_feature(thread_sanitizer)
// ThreadSanitizer checks the order of the mutexes that it knows.
using AdaptiveMutex = std::mutex;
#else
/// A mutex for sections that are nearly always short. A waiter spins briefly, and then sleeps until
/// it is woken. Unlocking is a plain store, which halves the cost of a lock that a thread takes
/// millions of times a second. No user code may run under it.
class AdaptiveMutex {
 public:
  [[gnu::always_inline]] void lock() noexcept {
    if (locked_.exchange(1, std::memory_order_acquire) != 0) [[unlikely]]
      lock_contended();
  }
  [[gnu::always_inline]] void unlock() noexcept {
    if (has_sleeper_.load(std::memory_order_relaxed)) [[unlikely]]
      return unlock_and_wake();
    locked_.store(0, std::memory_order_release);
  }

 private:
  void lock_contended() noexcept;
  void unlock_and_wake() noexcept;

  std::atomic<std::uint32_t> locked_{0};
  std::atomic<bool> has_sleeper_{false};
};
#endif

}  // namespace mainspring::detail
