#include "base/platform.hpp"
#include "support/clock_skew.hpp"
#include "support/rig.hpp"

#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

using mainspring::detail::usable_cores;

TEST_CASE("only the cores that the process may use are counted") {
  std::jthread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<unsigned>(sched_getcpu()), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(usable_cores() == 1);
  }).join();
}

TEST_CASE("a control group's quota bounds the cores") {
  const std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("mainspring-root-" + std::to_string(getpid())) / "";
  const auto write = [&](const char* name, const char* text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  const std::size_t without_quota = usable_cores(root);
  std::size_t expected = 1;
  write("proc/self/cgroup", "0::/pods/shop\n");
  SUBCASE("its own") { write("sys/fs/cgroup/pods/shop/cpu.max", "150000 100000\n"); }
  SUBCASE("a parent's, of less than one") {
    write("sys/fs/cgroup/pods/shop/cpu.max", "max 100000\n");
    write("sys/fs/cgroup/pods/cpu.max", "20000 100000\n");
  }
  SUBCASE("of version 1") {
    write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/shop\n");
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  }
  SUBCASE("none") {
    write("sys/fs/cgroup/pods/shop/cpu.max", "max 100000\n"), expected = without_quota;
  }
  CHECK(usable_cores(root) == expected);
  std::filesystem::remove_all(root);
}

// To a wait that asks the kernel for a time of day, this skew is the clock being set back.
TEST_CASE("setting the wall clock back lengthens no wait") {
  using namespace std::chrono_literals;
  test::clock_skew = 24h;
  {
    test::Gate gate;
    mainspring::App app;
    app.add_executor("pair", {.core_size = 0, .max_size = 2, .keep_alive = 1ms});
    CHECK(app.clock().sleep_for(1ms));
    for (int i = 0; i < 10'000; ++i) app.site("pair").post([] {});
    auto held = app.submit("pair", [&] { gate.pass(); });
    CHECK_FALSE(held.wait_for(1ms));
    app.submit("pair", [&] { gate.open(); }).get();
    held.get();
    CHECK(test::eventually([&] {
      return std::ranges::all_of(app.executor_stats(),
                                 [](const auto& named) { return named.second.threads == 0; });
    }));
  }
  test::clock_skew = 0s;
}
