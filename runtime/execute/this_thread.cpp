#include "execute/this_thread.hpp"

namespace mainspring::detail {

constinit thread_local ThisThread this_thread;

std::shared_ptr<void> Probes::add(std::function<bool()> probe) {
  std::unique_lock lock(mutex_);
  const auto place = probes_.insert(probes_.end(), std::move(probe));
  ++epoch_;
  lock.unlock();
  return {&*place, [this, place](void*) {
            const std::lock_guard erasing(mutex_);
            probes_.erase(place);
            ++epoch_;
          }};
}

Probes::Tally Probes::tally() const {
  const std::lock_guard lock(mutex_);
  Tally tally{.epoch = epoch_};
  for (const auto& probe : probes_) ++(probe() ? tally.met : tally.unmet);
  return tally;
}

std::shared_ptr<void> adopt_loop(std::function<bool()> is_inside) {
  return per_process<Probes>().add(std::move(is_inside));
}

bool inside_loop() { return per_process<Probes>().tally().met != 0; }

bool may_wait_for_room() {
  return !this_thread.pool && !this_thread.route && !this_thread.is_timer && !inside_loop();
}

}  // namespace mainspring::detail
