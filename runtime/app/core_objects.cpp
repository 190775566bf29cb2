#include "app/core.hpp"

#include "execute/this_thread.hpp"
#include "schedule/wait.hpp"

#include <algorithm>
#include <ranges>

namespace mainspring::detail {

std::vector<std::shared_ptr<ManagedObject>> AppCore::objects() const {
  const std::lock_guard lock(mutex_);
  return {objects_.begin(), objects_.end()};
}

std::vector<std::shared_ptr<PostProcessor>> AppCore::processors() const {
  const std::lock_guard lock(mutex_);
  return processors_;
}

void AppCore::adopt(const AnyObject& erased, std::shared_ptr<void> owner, Instance instance) {
  const void* identity = erased.identity;
  const auto object =
      std::make_shared<ManagedObject>(services_, erased, std::move(owner), std::move(instance));
  std::unique_lock lock(mutex_);
  const std::string name = object->qualify(object->type().name);
  if (phase_ == Phase::stopping) throw Error("cannot add " + name + ": the App has stopped");
  if (by_identity_.contains(identity)) throw Error("this " + name + " has been added already");
  by_identity_[identity] = objects_.insert(objects_.end(), object);
  if (!object->instance().empty()) by_instance_[object->instance()].push_back(object);
  try {
    for (const auto& processor : processors()) processor->process(*object);
    for (Declaration& job : object->configured_jobs(job_registry_.settings())) {
      object->own(job_registry_.add(std::move(job)));
    }
    if (phase_ == Phase::created) return;
    lock.unlock();
    start_object(object);
  } catch (...) {
    if (lock.owns_lock()) lock.unlock();
    retire(object);
    throw;
  }
}

void AppCore::start_object(const std::shared_ptr<ManagedObject>& object) {
  if (object->start()) object->start_jobs();
}

void AppCore::remove(const void* identity) {
  std::unique_lock lock(mutex_);
  const auto found = by_identity_.find(identity);
  if (found == by_identity_.end())
    throw Error("cannot remove an object that the App does not have");
  const std::shared_ptr<ManagedObject> object = *found->second;
  lock.unlock();
  retire(object);
}

void AppCore::remove_instance(std::string_view instance) {
  std::unique_lock lock(mutex_);
  const auto found = by_instance_.find(instance);
  if (found == by_instance_.end()) {
    throw Error(no_such("instance", instance, names_in(by_instance_)));
  }
  const auto objects = found->second;
  lock.unlock();
  for (const auto& object : std::views::reverse(objects)) retire(object);
}

bool AppCore::unlist(ManagedObject& object) noexcept {
  const std::lock_guard lock(mutex_);
  const auto found = by_identity_.find(object.erased().identity);
  if (found == by_identity_.end() || found->second->get() != &object) return false;
  if (const auto named = by_instance_.find(object.instance()); named != by_instance_.end()) {
    auto& objects = named->second;
    objects.erase(std::find(objects.rbegin(), objects.rend(), *found->second).base() - 1);
    if (objects.empty()) by_instance_.erase(named);
  }
  objects_.erase(found->second);
  by_identity_.erase(found);
  for (const auto& processor : std::views::reverse(processors_)) processor->release(object);
  return true;
}

void AppCore::retire(const std::shared_ptr<ManagedObject>& object) noexcept {
  // It counts as work, so that a stop waits for it and the App outlives it.
  tracker_->in_flight.enter();
  if (!unlist(*object)) return tracker_->in_flight.leave();
  for (const Job& job : object->jobs()) {
    job.cancel();
    with_job_registry([&](JobRegistry& job_registry) { job_registry.forget(job); });
  }
  // The App's own work could be what the drain has to wait for, or hold the thread that it needs.
  if (is_own_thread() || inside_loop()) return retire_later(object);
  std::unique_lock lock(leaving_mutex_);
  const std::uint64_t earlier = left_ + leaving_.size();
  lock.unlock();
  wait_until(*clock_, [&] { return left_ >= earlier; });
  drain_and_destroy(*object);
  tracker_->in_flight.leave();
}

void AppCore::retire_later(const std::shared_ptr<ManagedObject>& object) noexcept {
  std::unique_lock lock(leaving_mutex_);
  leaving_.push_back(object);
  if (leaving_.size() > 1) return;
  try {
    helpers_.execute([this] { finish_removals(); });
  } catch (const CallError&) {  // Without a thread to wait on, it goes when the App does.
    leaving_.clear();
    lock.unlock();
    object->close();
    const std::lock_guard relisting(mutex_);
    objects_.push_back(object);
    tracker_->in_flight.leave();
  }
}

void AppCore::finish_removals() noexcept {
  for (bool more = true; more; tracker_->in_flight.leave()) {
    std::unique_lock lock(leaving_mutex_);
    const std::shared_ptr<ManagedObject> object = leaving_.front();
    lock.unlock();
    drain_and_destroy(*object);
    lock.lock();
    leaving_.pop_front();
    ++left_;
    more = !leaving_.empty();
  }
}

void AppCore::drain_and_destroy(ManagedObject& object) noexcept {
  for (const Job& job : object.jobs()) job.cancel_and_wait();
  if (object.has_stop_hooks()) {
    // As in a stop, its own threads may call until its hook ends them, but not for ever.
    const auto give_up = std::chrono::steady_clock::now() + default_stop_timeout / 2;
    bool quiet = false;
    wait_until(*clock_, [&] {
      quiet = quiet || object.idle();
      return quiet || std::chrono::steady_clock::now() > give_up;
    });
    if (!quiet) object.close_and_drain();
  }
  object.stop();
  object.close_and_drain();
  object.destroy();
}

void AppCore::use(std::shared_ptr<PostProcessor> processor) {
  if (!processor) throw Error("use needs a post-processor, not a null pointer");
  std::unique_lock lock(mutex_);
  if (phase_ == Phase::stopping) throw Error("cannot add a post-processor: the App has stopped");
  processor->attach(services_.app);
  const auto all = objects();
  try {
    for (const auto& object : all) processor->process(*object);
    if (phase_ == Phase::running) processor->start();
  } catch (...) {
    for (const auto& object : all) processor->release(*object);
    lock.unlock();
    processor->stopping();
    processor->stop();
    throw;
  }
  processors_.push_back(std::move(processor));
  if (phase_ == Phase::created) return;
  lock.unlock();
  for (const auto& object : all) start_object(object);
}

void AppCore::set_bind_durable(BindDurable bind) {
  const std::lock_guard lock(mutex_);
  bind_durable_ = std::move(bind);
}

}  // namespace mainspring::detail
