#pragma once
// Include it in one file of a program. The whole process then has the wrong time by `clock_skew`.

#include <atomic>
#include <chrono>
#include <ctime>

namespace test {
inline std::atomic<std::chrono::seconds> clock_skew{};
}

// NOLINTNEXTLINE(misc-definitions-in-headers): it takes the place of the standard library's.
std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return time_point(seconds(time.tv_sec) + nanoseconds(time.tv_nsec) + test::clock_skew.load());
}
