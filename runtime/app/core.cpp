#include "app/core.hpp"

#include "execute/pool.hpp"

#include <ranges>

namespace mainspring::detail {

AppCore::AppCore(App& app, std::shared_ptr<Clock> clock, const Config& config, AppSettings settings)
    : clock_(std::move(clock)),
      executors_(environment_, config, settings),
      job_registry_(*scheduler_, executors_, config, std::move(settings)),
      services_{app,         *clock_,    environment_,  tracker_,
                *scheduler_, executors_, job_registry_, interceptors_},
      helpers_(helper_options()),
      is_settled_(
          std::make_shared<std::function<bool()>>([this] { return executors_.are_settled(); })) {
  clock_->watch(is_settled_);
  tracker_.reporter.set_clock(clock_.get());
}

AppCore::~AppCore() {
  const std::weak_ptr watched = std::exchange(is_settled_, nullptr);
  for (Backoff backoff; !watched.expired();) backoff.pause();
  // Calls through an object that outlives the App must not reach handlers that may not.
  tracker_.reporter.flush();
  tracker_.reporter.set_clock(nullptr);
  tracker_.call_reporter.on_error({});
  tracker_.reporter.on_error({});
  tracker_.reporter.on_log({});
  environment_->events.job_listeners.clear();
  environment_->events.run_listeners.clear();
  environment_->chain.links.clear();
  environment_->context_hook = nullptr;
}

void AppCore::adopt(const AnyObject& erased, std::shared_ptr<void> owner, Instance instance) {
  const auto object =
      std::make_shared<ManagedObject>(services_, erased, std::move(owner), std::move(instance));
  std::unique_lock lock(mutex_);
  if (phase_ == Phase::stopping) {
    throw Error("cannot add " + object->qualify(object->type().name) + ": the App has stopped",
                ErrorCode::wrong_state);
  }
  check_wrappers(object->type(), interceptors_);
  objects_.add(object);
  try {
    for (const auto& processor : processors()) object->process(*processor);
    for (Declaration& job : object->configured_jobs(job_registry_.settings())) {
      object->own(job_registry_.add(std::move(job)));
    }
    object->commit();
    if (phase_ == Phase::created) return;
    lock.unlock();
    object->start();
  } catch (...) {
    if (lock.owns_lock()) lock.unlock();
    retire(object);
    throw;
  }
}

bool AppCore::unlist(ManagedObject& object) noexcept {
  const std::lock_guard lock(mutex_);
  if (!objects_.erase(object)) return false;
  for (const auto& processor : std::views::reverse(processors_)) processor->release(object);
  return true;
}

void AppCore::retire(const std::shared_ptr<ManagedObject>& object) noexcept {
  // It counts as work, so that a stop waits for it and the App outlives it.
  tracker_.in_flight.enter();
  if (!unlist(*object)) return tracker_.in_flight.leave();
  for (const Job& job : object->jobs()) {
    job.cancel();
    locked([&] { job_registry_.forget(job); });
  }
  object->drop_retries();
  // The App's own work could be what the drain has to wait for, or hold the thread that it needs.
  removals_.finish(object, !is_own_thread() && !inside_loop());
}

void AppCore::around(std::string attribute, Interceptor interceptor) {
  if (!interceptor) throw Error("around needs a function");
  Around entry{std::move(attribute), std::make_shared<Interceptor>(std::move(interceptor))};
  const std::lock_guard lock(mutex_);
  const Objects all = objects();
  for (const auto& object : all) entry.check(object->type());
  for (const auto& object : all) object->link(entry);
  entry.link(environment_->chain);
  interceptors_.push_back(std::move(entry));
  environment_->is_observed = true;
}

void AppCore::use(std::shared_ptr<PostProcessor> processor) {
  if (!processor) throw Error("use needs a post-processor, not a null pointer");
  std::unique_lock lock(mutex_);
  if (phase_ == Phase::stopping)
    throw Error("cannot add a post-processor: the App has stopped", ErrorCode::wrong_state);
  processor->attach(services_.app);
  Objects all = objects();
  const Phase phase = phase_;
  try {
    for (const auto& object : all) object->process(*processor);
    processors_.push_back(processor);
    if (phase == Phase::created) return void(std::ranges::for_each(all, &ManagedObject::commit));
    lock.unlock();
    std::erase_if(all, [](const auto& object) { return !object->run_start_hooks(); });
    lock.lock();
    if (phase == Phase::running && phase_ == Phase::running) processor->start();
  } catch (...) {
    if (lock.owns_lock()) lock.unlock();
    take_back(processor);
    throw;
  }
  std::ranges::for_each(objects(), &ManagedObject::commit);
  lock.unlock();
  for (const auto& object : all) object->start_jobs();
}

void AppCore::take_back(const std::shared_ptr<PostProcessor>& processor) noexcept {
  std::unique_lock lock(mutex_);
  // A stop that began meanwhile has it on its own list.
  const bool stop_has_it = std::erase(processors_, processor) != 0 && phase_ == Phase::stopping;
  const Objects all = objects();
  lock.unlock();
  const bool may_wait = !is_own_thread() && !inside_loop();
  for (const auto& object : all) {
    for (const Job& job : object->undo(*processor, may_wait))
      locked([&] { job_registry_.forget(job); });
  }
  lock.lock();
  for (const auto& object : all) processor->release(*object);

  if (!may_wait) failed_processors_.push_back(processor);
  lock.unlock();
  if (stop_has_it) return;
  processor->stopping();
  processor->stop();
}

void AppCore::connect_scheduler() {
  // The timer is a thread, so from here on the App has had work: see `is_forked`.
  tracker_.in_flight.enter();
  tracker_.in_flight.leave();

  scheduler_->connect(executors_.route(executors_.default_name(Executors::Purpose::jobs)));
}

void AppCore::start() {
  std::unique_lock lock(mutex_);
  if (phase_ != Phase::created) {
    throw Error(phase_ == Phase::stopping ? "the App has stopped" : "the App has started already",
                ErrorCode::wrong_state);
  }
  phase_ = Phase::starting;
  try {
    static_cast<void>(executors_.default_name(Executors::Purpose::calls));
    apply(job_registry_.config(), job_registry_.settings());
    connect_scheduler();
    executors_.warn_of_misspelt();
    const auto all = objects();
    lock.unlock();
    for (const auto& object : all) object->start();

    lock.lock();
    for (std::size_t i = 0; i < processors_.size() && phase_ == Phase::starting; ++i) {
      processors_[i]->start();
    }
    if (phase_ == Phase::starting) phase_ = Phase::running;
    lock.unlock();
    scheduler_->start();
  } catch (...) {
    if (lock.owns_lock()) lock.unlock();
    stop({});
    throw;
  }
}

Shutdown& AppCore::begin_stop(const StopOptions& options) {
  std::unique_lock lock(mutex_);
  if (shutdown_) return *shutdown_;
  const Duration timeout = options.timeout.value_or(
      job_registry_.settings().stop_timeout.value_or(default_stop_timeout));
  Shutdown& shutdown = shutdown_.emplace(services_, objects(), processors_, timeout);
  phase_ = Phase::stopping;
  lock.unlock();
  shutdown.begin(helpers_, options.queued);
  return shutdown;
}

bool AppCore::is_own_thread() const noexcept {
  return this_thread.is_timer || this_thread.stopping == &tracker_ ||
         (this_thread.route && &this_thread.route->tracker() == &tracker_);
}

std::optional<Overrun> AppCore::stop(const StopOptions& options) {
  if (is_own_thread() || inside_loop()) {
    if (phase_ != Phase::stopping) async_stop(options);
    return std::nullopt;
  }
  std::optional<Overrun> overrun = begin_stop(options).wait_for_deadline();
  if (!overrun) Pool::behind(helpers_)->release_threads();
  return overrun;
}

Future<std::optional<Overrun>> AppCore::async_stop(const StopOptions& options) {
  Shutdown& shutdown = begin_stop(options);
  Promise<std::optional<Overrun>> promise;
  auto future = promise.future();
  helpers_.execute([&shutdown, held = std::move(promise)]() mutable {
    held.set_value(shutdown.wait_for_deadline());
  });
  return future;
}

bool AppCore::shut_down() noexcept {
  Shutdown& shutdown = begin_stop({});
  if (is_own_thread()) return false;
  shutdown.wait_for_end();
  Pool::behind(helpers_)->release_threads();
  tracker_.admission = WorkTracker::Admission::own_work;
  scheduler_->clear();
  locked([&] { job_registry_.clear(); });

  const auto drain = [&] { wait_until(*clock_, [&] { return tracker_.idle(); }); };
  const auto destroy = [&](ManagedObject& object) {
    object.close();
    object.destroy();
    drain();
  };
  for (const auto& object : removals_.take_stranded()) destroy(*object);
  for (Objects all = objects(); !all.empty(); all.pop_back()) {
    if (unlist(*all.back())) destroy(*all.back());
  }
  drain();  // A timer may have rung on an adopted loop.
  tracker_.admission = WorkTracker::Admission::none;
  executors_.release_threads();
  return true;
}

Health AppCore::health() const {
  using Level = Health::Level;
  Health health;
  if (const Phase phase = phase_; phase != Phase::running) {
    health.add({Level::down, "app", phase == Phase::stopping ? "stopped" : "not started"});
  }
  for (const auto& processor : processors()) processor->check(health);
  environment_->watchdog.check(health);
  for (const Job& job : scheduler_->jobs()) {
    JobStatus status = job.status();
    if (status.stuck) {
      health.add({Level::degraded, std::move(status.name), "stuck: a run does not end"});
    } else if (status.overdue) {
      health.add({Level::degraded, std::move(status.name),
                  "overdue: it should have run at " + format_instant(*status.next_run)});
    } else if (status.is_failing()) {
      health.add({Level::degraded, std::move(status.name), "failing: " + status.last_error});
    }
  }
  return health;
}

}  // namespace mainspring::detail
