#include "app/core.hpp"

#include "execute/pool.hpp"
#include "execute/this_thread.hpp"
#include "schedule/wait.hpp"

#include <algorithm>

namespace mainspring::detail {
namespace {

PoolOptions helper_options() {
  PoolOptions options = PoolOptions::thread_per_task(max_pool_threads);
  options.thread_name_prefix = "mainspring-";
  return options;
}

}  // namespace

AppCore::AppCore(App& app, std::shared_ptr<Clock> clock, const Config& config, AppSettings settings)
    : clock_(std::move(clock)),
      scheduler_(std::make_shared<Scheduler>(clock_, tracker_)),
      executors_(tracker_, config, settings),
      job_registry_(*scheduler_, executors_, config, std::move(settings)),
      services_{app, *clock_, tracker_, *scheduler_, executors_, job_registry_},
      helpers_(helper_options()),
      is_settled_(std::make_shared<std::function<bool()>>([this] { return is_settled(); })),
      processors_(built_in_processors(bind_durable_)) {
  clock_->watch(is_settled_);
}

AppCore::~AppCore() {
  const std::weak_ptr watched = std::exchange(is_settled_, nullptr);
  for (Backoff backoff; !watched.expired();) backoff.pause();
  // Calls through an object that outlives the App must not reach handlers that may not.
  tracker_->give_call_errors_to({});
  tracker_->reporter.on_error({});
  tracker_->reporter.on_log({});
  tracker_->set_context_hook({});
}

void AppCore::connect_scheduler() {
  scheduler_->connect(executors_.route(executors_.default_name(Executors::Purpose::jobs)));
}

void AppCore::start() {
  std::unique_lock lock(mutex_);
  if (phase_ != Phase::created) {
    throw Error(phase_ == Phase::stopping ? "the App has stopped" : "the App has started already");
  }
  phase_ = Phase::starting;
  try {
    static_cast<void>(executors_.default_name(Executors::Purpose::calls));
    apply(job_registry_.config(), job_registry_.settings());
    connect_scheduler();
    executors_.warn_of_misspelt();
    const auto all = objects();
    lock.unlock();
    for (const auto& object : all) start_object(object);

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
  const auto processors = processors_;
  const Duration timeout = options.timeout.value_or(
      job_registry_.settings().stop_timeout.value_or(default_stop_timeout));
  Shutdown& shutdown =
      shutdown_.emplace(services_, Shutdown::Parts{objects(), processors}, timeout);
  phase_ = Phase::stopping;
  lock.unlock();
  // Stop callbacks and continuations run from here on, and may call `stop` again.
  const Scoped inside(this_thread.stopping, tracker_.get());
  for (const auto& processor : processors) processor->stopping();
  scheduler_->stop();
  stop_source_.request_stop();
  shutdown.begin(helpers_, options.queued);
  return shutdown;
}

bool AppCore::is_own_thread() const noexcept {
  return this_thread.is_timer || this_thread.stopping == tracker_.get() ||
         (this_thread.route && &this_thread.route->tracker() == tracker_.get());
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
  tracker_->admission = WorkTracker::Admission::own_work;
  scheduler_->clear();
  with_job_registry([](JobRegistry& job_registry) { job_registry.clear(); });

  for (std::unique_lock lock(mutex_); !objects_.empty(); lock.lock()) {
    const std::shared_ptr<ManagedObject> object = objects_.back();
    if (!unlist(*object)) objects_.pop_back();
    lock.unlock();
    object->close();
    object->destroy();
    wait_until(*clock_, [&] { return tracker_->in_flight.pending() == 0; });
  }
  tracker_->admission = WorkTracker::Admission::none;
  executors_.release_threads();
  return true;
}

// Looks twice, because work that moves between executors could be missed by one look.
bool AppCore::is_settled() const {
  if (tracker_->in_flight.pending() == 0) return true;
  const auto look = [&]() -> std::optional<std::array<std::uint64_t, 4>> {
    const WorkTracker::Parking parking = tracker_->parking();
    std::uint64_t running = 0, completed = 0;
    for (const auto& [name, stats] : executors_.stats()) {
      if (stats.queued != 0 && stats.running < std::max<std::size_t>(1, stats.max_threads))
        return {};
      running += stats.running;
      completed += stats.completed;
    }
    if (running > parking.blocked || (parking.blocked == 0 && !executors_.keep_stats())) return {};
    return {{tracker_->in_flight.entered(), tracker_->in_flight.left(), parking.epoch, completed}};
  };
  const auto first = look();
  return first && first == look();
}

Health AppCore::health() const {
  using Level = Health::Level;
  Health health;
  if (const Phase phase = phase_; phase != Phase::running) {
    health.add({Level::down, "app", phase == Phase::stopping ? "stopped" : "not started"});
  }
  for (const auto& processor : processors()) processor->check(health);
  for (const Job& job : scheduler_->jobs()) {
    JobStatus status = job.status();
    if (status.stuck) {
      health.add({Level::degraded, std::move(status.name), "stuck: a run does not end"});
    } else if (status.overdue) {
      health.add({Level::degraded, std::move(status.name),
                  "overdue: it should have run at " + format_instant(*status.next_run)});
    } else if (status.last_result.value_or(RunResult::succeeded) != RunResult::succeeded &&
               status.state != JobState::paused) {
      health.add({Level::degraded, std::move(status.name), "failing: " + status.last_error});
    }
  }
  return health;
}

}  // namespace mainspring::detail
