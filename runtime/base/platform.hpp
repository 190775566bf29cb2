#pragma once

#include <mainspring/time.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

namespace mainspring::detail {

/// Sleeps while `word` is `expected`, for at most `timeout`. It may also wake for no reason.
void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                Duration timeout) noexcept;
/// Uses only the address, so `word` may be gone.
void futex_wake_all(const std::atomic<std::uint32_t>* word) noexcept;

/// How many threads of this process can run at once: the cores that it may use, or its control
/// group's quota if that is less. `root` stands for "/".
std::size_t usable_cores(const std::string& root = "/");

[[nodiscard]] bool is_stack_half_used() noexcept;

/// How many forks lie between the program's first process and this one.
extern constinit std::atomic<unsigned> forks;
inline unsigned fork_depth() noexcept { return forks.load(std::memory_order_relaxed); }

/// The process's one `T`. It is never destroyed, because an App with static storage would outlive
/// it. A forked child, which has none of its threads and locks, gets a new one.
template <class T>
T& per_process() {
  struct Instance {
    unsigned depth = fork_depth();
    Instance* parents = nullptr;
    T value{};
  };
  static constinit std::atomic<Instance*> current{nullptr};
  Instance* known = current.load(std::memory_order_acquire);
  if (known && known->depth == fork_depth()) return known->value;
  auto fresh = std::make_unique<Instance>();
  fresh->parents = known;
  return (current.compare_exchange_strong(known, fresh.get()) ? fresh.release() : known)->value;
}

/// The name that `top -H` shows: `prefix` cut so that `suffix` fits.
void name_this_thread(const std::string& prefix, const std::string& suffix = {}) noexcept;

}  // namespace mainspring::detail
