#include "execute/route.hpp"

#include <mainspring/call_site.hpp>
#include "execute/pool.hpp"
#include "execute/serial.hpp"
#include "execute/this_thread.hpp"

namespace mainspring {
namespace detail {

void CarriedContext::around(const std::function<void()>& call) const {
  bool called = false;
  enter([&] {
    if (!std::exchange(called, true)) call();
  });
  if (!called) throw Error("the context hook did not make the call");
}

Route::Route(std::string name, std::shared_ptr<WorkTracker> tracker,
             std::shared_ptr<Executor> executor, const void* owner)
    : name_(std::move(name)),
      tracker_(std::move(tracker)),
      executor_(std::move(executor)),
      owner_(owner),
      pool_(Pool::behind(*executor_)),
      serial_(dynamic_cast<Serial*>(executor_.get())) {}

bool Route::admits_this_thread() const noexcept {
  const WorkTracker::Admission admission = tracker_->admission;
  const bool closed = closed_;
  if (admission == WorkTracker::Admission::open && !closed) [[likely]]
    return true;
  const Route* caller = this_thread.route;
  return admission != WorkTracker::Admission::none && caller && caller->tracker_ == tracker_ &&
         (!closed || caller->owner_ == owner_);
}

void Route::report(std::exception_ptr error) const noexcept {
  tracker_->call_reporter().report(name_, std::move(error));
}

// A stop closes and then looks at the counts; a call enters and then looks whether it is closed.
// One of them sees the other. Looking first too keeps refused calls out of the counts, where a
// stream of them would hold up the drain.
WorkGuard::WorkGuard(Route& route) : route_(&route) {
  if (!route.admits_this_thread()) return;
  if (const ContextHook* hook = route.tracker().context_hook()) [[unlikely]] {
    if (Context context = (*hook)()) context_ = new CarriedContext{std::move(context)};
  }
  route.tracker().in_flight.enter();
  route.in_flight.enter();
  counted_ = route.admits_this_thread();
  if (!counted_) [[unlikely]]
    release();
}

WorkGuard::Inside::Inside(const WorkGuard& guard) noexcept : outer_(this_thread.route) {
  if (guard.counted_) this_thread.route = guard.route_;
}

WorkGuard::Inside::~Inside() { this_thread.route = outer_; }

WorkGuard::WorkGuard(const WorkGuard& other) noexcept : route_(other.route_), counted_(true) {
  route_->tracker().in_flight.enter();
  route_->in_flight.enter();
}

void WorkGuard::release() noexcept {
  delete context_;
  WorkTracker& tracker = route_->tracker();
  route_->in_flight.leave();
  tracker.in_flight.leave();
}

std::exception_ptr WorkGuard::run(void (*call)(void*), void* body) const noexcept {
  if (route_->tracker().admission == WorkTracker::Admission::none) [[unlikely]] {
    return refusal(Refusal::shut_down);
  }
  const Scoped inside(this_thread.route, route_);
  const Scoped no_job(this_thread.job, nullptr);
  const Scoped carrying(this_thread.context, context_);
  try {
    context_ ? context_->around([=] { call(body); }) : call(body);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

std::exception_ptr WorkGuard::refusal(Refusal reason) const noexcept {
  return refusal_error(reason, "a call of " + route_->name());
}

void WorkGuard::report(std::exception_ptr error) const noexcept {
  const Inside inside(*this);
  route_->report(std::move(error));
}

}  // namespace detail

void CallSite::send(Task& task) const {
  const detail::Route& route = *route_;
  try {
    route.pool() ? route.pool()->execute(std::move(task))
                 : route.executor()->execute(std::move(task));
  } catch (const CallError& error) {
    task.dismiss();  // NOLINT(bugprone-use-after-move): a throw leaves it as it was
    throw CallError(route.name() + ": " + error.what(), error.reason());
  } catch (...) {
    task.dismiss();
    throw;
  }
}

void CallSite::store(std::string arguments) const {
  if (!route_->store) throw Error(route_->name() + " is not a durable method");
  const detail::WorkGuard guard(*route_);
  if (!guard.accepted()) std::rethrow_exception(guard.refusal(Refusal::shut_down));
  route_->store(std::move(arguments));
}

}  // namespace mainspring
