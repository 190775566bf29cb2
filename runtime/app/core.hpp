#pragma once

#include "app/built_in_processors.hpp"
#include "app/shutdown.hpp"

#include <deque>
#include <list>
#include <unordered_map>

namespace mainspring::detail {

/// What an App is made of, and the order in which its parts start and end. The optional libraries
/// reach the scheduler and the tracker through it. Every public member is safe from any thread.
class AppCore {
 public:
  AppCore(App& app, std::shared_ptr<Clock> clock, const Config& config, AppSettings settings);
  AppCore(const AppCore&) = delete;
  ~AppCore();

  static AppCore& of(const App& app) noexcept { return *app.core_; }

  void adopt(const AnyObject& erased, std::shared_ptr<void> owner, Instance instance);
  void remove(const void* identity);
  void remove_instance(std::string_view instance);
  [[nodiscard]] std::vector<std::shared_ptr<ManagedObject>> objects() const;
  void use(std::shared_ptr<PostProcessor> processor);
  [[nodiscard]] std::vector<std::shared_ptr<PostProcessor>> processors() const;
  /// For a store, from `PostProcessor::attach`.
  void set_bind_durable(BindDurable bind);

  /// Calls `change` with the JobRegistry, under the lock that guards it.
  template <class F>
  decltype(auto) with_job_registry(F change) {
    const std::lock_guard lock(mutex_);
    return change(job_registry_);
  }
  [[nodiscard]] Config config() const;
  void reload(Config config);
  void add_error_handler(std::string name, ErrorHandler handler);

  void start();
  /// Whether `start` has been called.
  [[nodiscard]] bool has_started() const noexcept { return phase_ != Phase::created; }
  /// Lets `Scheduler::launch` work before the start.
  void connect_scheduler();
  std::optional<Overrun> stop(const StopOptions& options);
  Future<std::optional<Overrun>> async_stop(const StopOptions& options);
  /// Stops, waits, and destroys the objects. False if this thread is among what it would wait for.
  bool shut_down() noexcept;
  [[nodiscard]] std::stop_token stop_token() const noexcept { return stop_source_.get_token(); }
  [[nodiscard]] Health health() const;

  [[nodiscard]] const Services& services() const noexcept { return services_; }

 private:
  static constexpr Duration default_stop_timeout = std::chrono::seconds(25);

  enum class Phase { created, starting, running, stopping };
  using Objects = std::list<std::shared_ptr<ManagedObject>>;

  static void start_object(const std::shared_ptr<ManagedObject>& object);
  void retire(const std::shared_ptr<ManagedObject>& object) noexcept;
  void retire_later(const std::shared_ptr<ManagedObject>& object) noexcept;
  void finish_removals() noexcept;
  /// False if it is gone already.
  bool unlist(ManagedObject& object) noexcept;
  void drain_and_destroy(ManagedObject& object) noexcept;
  /// Returns the jobs that are new, and not yet started.
  std::vector<Job> apply(Config config, AppSettings settings);
  Shutdown& begin_stop(const StopOptions& options);
  [[nodiscard]] bool is_own_thread() const noexcept;
  [[nodiscard]] bool is_settled() const;

  const std::shared_ptr<Clock> clock_;
  const std::shared_ptr<WorkTracker> tracker_ = std::make_shared<WorkTracker>();
  const std::shared_ptr<Scheduler> scheduler_;
  Executors executors_;
  JobRegistry job_registry_;
  const Services services_;
  /// Threads for waiting, where the caller must not: a stop, and a removal from inside.
  ThreadPool helpers_;
  std::shared_ptr<const std::function<bool()>> is_settled_;

  /// Guards what follows, and `job_registry_`. Post-processors run under it, and may call the App.
  mutable std::recursive_mutex mutex_;
  std::atomic<Phase> phase_{Phase::created};
  Objects objects_;
  std::unordered_map<const void*, Objects::iterator> by_identity_;
  ByName<std::vector<std::shared_ptr<ManagedObject>>> by_instance_;
  BindDurable bind_durable_;
  std::vector<std::shared_ptr<PostProcessor>> processors_;
  ByName<ErrorHandler> error_handlers_;

  /// Removals that finish in the background. They keep their order, because one object may use the
  /// next. The first is being drained.
  std::mutex leaving_mutex_;
  std::deque<std::shared_ptr<ManagedObject>> leaving_;
  std::atomic<std::uint64_t> left_{0};

  std::stop_source stop_source_;
  std::optional<Shutdown> shutdown_;
};

}  // namespace mainspring::detail
