#include "execute/route.hpp"

#include "execute/pool.hpp"
#include "execute/serial.hpp"
#include "execute/this_thread.hpp"

namespace mainspring::detail {

Route::Route(std::string name, std::shared_ptr<WorkTracker> tracker,
             std::shared_ptr<Executor> executor, const void* owner)
    : name_(std::move(name)),
      tracker_(std::move(tracker)),
      executor_(std::move(executor)),
      owner_(owner),
      pool_(Pool::behind(*executor_)),
      serial_(dynamic_cast<Serial*>(executor_.get())),
      queue_(pool_ ? static_cast<QueueExecutor*>(pool_) : serial_) {}

void Route::execute_exempt(Task&& task) const {
  queue_ ? queue_->execute_exempt(std::move(task)) : executor_->execute(std::move(task));
}

Task Route::count_in(Task work) const {
  tracker_->in_flight.enter();
  in_flight.enter();
  return [tracker = tracker_, self = shared_from_this(), held = std::move(work)]() mutable {
    const Scoped inside(this_thread.route, self.get());
    held();
    std::exchange(self, nullptr)->in_flight.leave();
    tracker->in_flight.leave();
  };
}

bool Route::admits_this_thread() const noexcept {
  const WorkTracker::Admission admission = tracker_->admission;
  const bool closed = closed_;
  if (admission == WorkTracker::Admission::open && !closed) [[likely]]
    return true;
  const Route* caller = this_thread.route;
  return admission != WorkTracker::Admission::none && caller && caller->tracker_ == tracker_ &&
         (!closed || caller->owner_ == owner_);
}

}  // namespace mainspring::detail
