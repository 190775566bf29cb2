#pragma once

#include "app/built_in_processors.hpp"
#include "app/object_registry.hpp"
#include "app/shutdown.hpp"

namespace mainspring::detail {

/// What an App is made of, and the order in which its parts start and end. Every public member is
/// safe from any thread.
class AppCore {
 public:
  AppCore(App& app, std::shared_ptr<Clock> clock, const Config& config, AppSettings settings);
  AppCore(const AppCore&) = delete;
  ~AppCore();

  static AppCore& of(const App& app) { return app.core(); }

  void adopt(const AnyObject& erased, std::shared_ptr<void> owner, Instance instance);
  /// By identity, or by instance.
  template <class Key>
  void remove(Key key) {
    const Objects found = locked([&] { return objects_.find(key); });
    std::for_each(found.rbegin(), found.rend(), [this](const auto& object) { retire(object); });
  }
  [[nodiscard]] Objects objects() const {
    return locked([&] { return objects_.all(); });
  }
  void around(std::string attribute, Interceptor interceptor);
  void use(std::shared_ptr<PostProcessor> processor);
  [[nodiscard]] Processors processors() const {
    return locked([&] { return processors_; });
  }

  /// Calls `work` under the App's lock, which guards the JobRegistry.
  template <class F>
  std::invoke_result_t<F> locked(F work) const {
    const std::lock_guard lock(mutex_);
    return work();
  }
  void reload(Config config);
  void add_error_handler(const std::string& name, const ErrorHandler& handler);

  void start();
  /// Whether `start` has been called.
  [[nodiscard]] bool has_started() const noexcept { return phase_ != Phase::created; }
  /// Lets `Scheduler::launch` work before the start.
  void connect_scheduler();
  std::optional<Overrun> stop(const StopOptions& options);
  Future<std::optional<Overrun>> async_stop(const StopOptions& options);
  /// Stops, waits, and destroys the objects. False if this thread is among what it would wait for.
  bool shut_down() noexcept;
  [[nodiscard]] Health health() const;

  [[nodiscard]] const Services& services() const noexcept { return services_; }

  [[nodiscard]] BuiltInProcessor& built_in() const noexcept { return *built_in_; }

 private:
  enum class Phase { created, starting, running, stopping };

  void retire(const std::shared_ptr<ManagedObject>& object) noexcept;
  /// Undoes a `use` that has failed.
  void take_back(const std::shared_ptr<PostProcessor>& processor) noexcept;
  /// False if it is gone already.
  bool unlist(ManagedObject& object) noexcept;
  /// Returns the jobs that are new, and not yet started.
  std::vector<Job> apply(Config config, AppSettings settings);
  /// The options that the configuration gives each async method. Throws Error.
  std::vector<std::pair<Endpoint*, RunOptions>> plan_calls(const Config& config,
                                                           const AppSettings& settings) const;
  Shutdown& begin_stop(const StopOptions& options);
  /// Whether a stop would wait for this thread.
  [[nodiscard]] bool is_own_thread() const noexcept;

  const std::shared_ptr<Clock> clock_;
  const std::shared_ptr<RunEnvironment> environment_ = std::make_shared<RunEnvironment>(*clock_);
  WorkTracker& tracker_ = environment_->tracker;
  const std::shared_ptr<Scheduler> scheduler_ = std::make_shared<Scheduler>(environment_);
  Executors executors_;
  JobRegistry job_registry_;
  std::vector<Around> interceptors_;
  const Services services_;
  /// Threads for waiting, where the caller must not: a stop, and a removal from inside.
  ThreadPool helpers_;
  Removals removals_{services_, helpers_};
  std::shared_ptr<const std::function<bool()>> is_settled_;

  /// Guards what follows. Post-processors run under it, and may call the App.
  mutable std::recursive_mutex mutex_;
  std::atomic<Phase> phase_{Phase::created};
  ObjectRegistry objects_;
  const std::shared_ptr<BuiltInProcessor> built_in_ =
      std::make_shared<BuiltInProcessor>(job_registry_);
  Processors processors_{built_in_};
  /// Their `use` failed on a thread that could not wait for the calls that they had made.
  Processors failed_processors_;
  ByName<ErrorHandler> error_handlers_;
  std::optional<Shutdown> shutdown_;
};

}  // namespace mainspring::detail
