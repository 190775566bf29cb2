// In a program of its own, because it replaces malloc.
#include "support/rig.hpp"

#include <cstdlib>

using namespace mainspring;
using namespace test;

namespace {

std::atomic<long> allocations = 0;

/// Queues and pools grow at moments of their own choosing, so one clean round is the proof.
bool has_clean_round(const std::function<void()>& round) {
  for (int tries = 0; tries < 50; ++tries) {
    const long before = allocations;
    round();
    if (allocations == before) return true;
  }
  return false;
}

void wait_for(const std::atomic<long>& count, long target) {
  while (count < target) std::this_thread::sleep_for(100us);
}

}  // namespace

// Asio allocates with aligned_alloc, and operator new with malloc.
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  ++allocations;
  return __libc_memalign(alignment, size);
}
}

TEST_CASE("the count sees allocations") {
  App app;
  CHECK(!has_clean_round([&] { app.submit([] {}).get(); }));
}

TEST_CASE("a small fire-and-forget call allocates nothing") {
  std::atomic<long> done = 0;
  App app;
  const CallSite& site = app.site();
  CHECK(has_clean_round([&] {
    const long target = done + 1000;
    for (int i = 0; i < 1000; ++i) site.call([&done, text = std::string("short")] { ++done; });
    wait_for(done, target);
  }));
}

TEST_CASE("a firing allocates nothing") {
  std::atomic<long> runs = 0;
  App app;
  app.add_executor("own", PoolOptions{});
  app.schedule("delay", fixed_delay(100us), [&] { ++runs; });
  app.schedule("token", fixed_delay(300us), [&](const std::stop_token&) { ++runs; });
  app.schedule("own", fixed_delay(200us), [&] { ++runs; }, {.executor = "own", .timeout = 1h});
  app.schedule("rate", fixed_rate(20ms), [&] { ++runs; });
  app.start();
  CHECK(has_clean_round([&] { wait_for(runs, runs + 500); }));
}
