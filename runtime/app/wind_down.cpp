#include "app/wind_down.hpp"

#include <ranges>

namespace mainspring::detail {

void wind_down(Clock& clock, const Objects& objects, const Winding& work) noexcept {
  const Deadline shut_out = Deadline::after(clock, work.timeout / 2);
  const auto drain = [&] {
    work.close();
    wait_until(clock, work.is_idle);
  };
  for (const auto& object : std::views::reverse(objects)) {
    if (object->has_stop_hooks() && !wait_until(clock, work.is_idle, shut_out)) drain();
    object->stop(work.enter_hook);
  }
  drain();
}

void Removals::finish(std::shared_ptr<ManagedObject> object, bool may_wait) noexcept {
  std::unique_lock lock(mutex_);
  if (may_wait) {
    const std::uint64_t earlier = finished_ + queued_.size();
    lock.unlock();
    wait_until(services_.clock, [&] { return finished_ >= earlier; });
    drain_and_destroy(*object);
  } else {
    queued_.push_back(object);
    try {
      if (queued_.size() == 1) helpers_.execute([this] { finish_queued(); });
      return;
    } catch (const CallError&) {  // Without a thread to wait on, it goes when the App does.
      object->close();
      stranded_.push_back(std::move(object));
      queued_.clear();
      lock.unlock();
    }
  }
  services_.tracker.in_flight.leave();
}

void Removals::finish_queued() noexcept {
  for (bool more = true; more; services_.tracker.in_flight.leave()) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<ManagedObject> object = queued_.front();
    lock.unlock();
    drain_and_destroy(*object);
    lock.lock();
    queued_.pop_front();
    ++finished_;
    more = !queued_.empty();
  }
}

void Removals::drain_and_destroy(ManagedObject& object) noexcept {
  const Scoped inside(this_thread.stopping, &services_.tracker);
  for (const Job& job : object.jobs()) job.cancel_and_wait();
  wind_down(services_.clock, {object.shared_from_this()},
            {[&] { return object.idle(); }, [&] { object.close(); }, [](const std::string&) {}});
  object.destroy();
}

Objects Removals::take_stranded() {
  const std::lock_guard lock(mutex_);
  return std::exchange(stranded_, {});
}

}  // namespace mainspring::detail
