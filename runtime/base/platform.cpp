#include "base/platform.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace mainspring::detail {

void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                Duration timeout) noexcept {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  const timespec time{seconds.count(), (timeout - seconds).count()};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, &time);
}

void futex_wake_all(const std::atomic<std::uint32_t>* word) noexcept {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

void name_this_thread(const std::string& prefix, const std::string& suffix) noexcept {
  constexpr std::size_t longest_name = 15;
  const std::string name = prefix.substr(0, longest_name - suffix.size()) + suffix;
  pthread_setname_np(pthread_self(), name.c_str());
}

}  // namespace mainspring::detail
