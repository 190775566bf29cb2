#pragma once

#include <pthread.h>

#include <chrono>
#include <condition_variable>

namespace mainspring::detail {

/// As `woken.wait_until`, which in a libstdc++ built for an old glibc counts on the wall clock, so
/// that setting the clock back would lengthen the wait.
template <class Predicate>
bool wait_steadily(std::condition_variable& woken, std::unique_lock<std::mutex>& lock,
                   std::chrono::steady_clock::time_point end, Predicate is_over) {
  const auto [seconds, nanoseconds] = std::lldiv(end.time_since_epoch().count(), std::nano::den);
  const timespec time{seconds, nanoseconds};
  for (int error = 0; error == 0 && !is_over();) {
    error = pthread_cond_clockwait(woken.native_handle(), lock.mutex()->native_handle(),
                                   CLOCK_MONOTONIC, &time);
  }
  return is_over();
}

}  // namespace mainspring::detail
