#include "execute/this_thread.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace mainspring::detail {
namespace {

struct Loops {
  std::mutex mutex;
  std::list<std::function<bool()>> probes;
};

Loops& loops() { return per_process<Loops>(); }

}  // namespace

constinit thread_local ThisThread this_thread;

std::shared_ptr<void> adopt_loop(std::function<bool()> is_inside) {
  const std::lock_guard lock(loops().mutex);
  const auto probe = loops().probes.insert(loops().probes.end(), std::move(is_inside));
  return {&*probe, [&all = loops(), probe](void*) {
            const std::lock_guard erasing(all.mutex);
            all.probes.erase(probe);
          }};
}

bool inside_loop() {
  const std::lock_guard lock(loops().mutex);
  return std::ranges::any_of(loops().probes, [](const auto& is_inside) { return is_inside(); });
}

bool may_wait_for_room() {
  return !this_thread.pool && !this_thread.route && !this_thread.is_timer && !inside_loop();
}

}  // namespace mainspring::detail
