#include "base/platform.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>

namespace mainspring::detail {
namespace {

// Before any App with static storage is made.
[[gnu::constructor(101)]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

// In cores. Version 2 has both numbers in one file, and version 1 has a file for each.
double quota_in(const std::filesystem::path& group) {
  double quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : INFINITY;
}

}  // namespace

std::size_t usable_cores(const std::string& root) {
  cpu_set_t allowed;
  double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : static_cast<double>(std::thread::hardware_concurrency());
  std::ifstream groups(root + "proc/self/cgroup");
  // Each line is "ID:CONTROLLERS:PATH". A group is bound by the quotas of those above it, too.
  for (std::string id, controllers, path;
       getline(getline(getline(groups, id, ':'), controllers, ':'), path);) {
    if (!controllers.empty() && !("," + controllers + ",").contains(",cpu,")) continue;
    auto group = std::filesystem::path(root) / "sys/fs/cgroup" / controllers;
    cores = std::min(cores, quota_in(group));
    for (const auto& part : std::filesystem::path(path).relative_path())
      cores = std::min(cores, quota_in(group /= part));
  }
  return static_cast<std::size_t>(std::max(1.0, std::floor(cores)));
}

bool is_stack_half_used() noexcept {
  thread_local const std::uintptr_t middle = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &lowest, &size);
      pthread_attr_destroy(&attributes);
    }
    return reinterpret_cast<std::uintptr_t>(lowest) + size / 2;
  }();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < middle;
}

constinit std::atomic<unsigned> forks{0};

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
