#include "execute/work_tracker.hpp"

#include "execute/route.hpp"
#include "execute/this_thread.hpp"

namespace mainspring::detail {

WorkTracker::Parked::Parked(std::function<bool()> released)
    : tracker_(this_thread.route ? &this_thread.route->tracker() : nullptr) {
  if (!tracker_) return;
  const std::lock_guard lock(tracker_->mutex_);
  position_ = tracker_->parked_.insert(tracker_->parked_.end(), std::move(released));
  ++tracker_->parking_epoch_;
}

WorkTracker::Parked::~Parked() {
  if (!tracker_) return;
  const std::lock_guard lock(tracker_->mutex_);
  tracker_->parked_.erase(position_);
  ++tracker_->parking_epoch_;
}

WorkTracker::Parking WorkTracker::parking() const {
  const std::lock_guard lock(mutex_);
  Parking parking{.epoch = parking_epoch_};
  for (const auto& released : parked_) parking.blocked += released() ? 0U : 1U;
  return parking;
}

void WorkTracker::throw_forked() {
  throw Error(
      "this App cannot be used after fork(), because its threads stayed in the parent: fork before "
      "it starts or makes a call, or make a new App in the child");
}

void WorkTracker::give_call_errors_to(ErrorHandler handler) {
  const bool has_handler = handler != nullptr;
  call_handler_.on_error(std::move(handler));
  has_call_handler_ = has_handler;
}

}  // namespace mainspring::detail
