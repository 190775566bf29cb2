#pragma once

#include <mainspring/calendar.hpp>
#include <mainspring/clock.hpp>
#include <mainspring/detail/wiring.hpp>
#include <mainspring/executor.hpp>
#include <mainspring/post_processor.hpp>
#include <mainspring/report.hpp>

namespace mainspring {

/// The first argument of `add` for one of many objects of a class. Its jobs are named
/// "name/Class::method", and its placeholders see `overrides` first.
struct Instance {
  std::string name;
  Config::Overrides overrides{};
};

struct StopOptions {
  /// By default the configuration's `stop_timeout`, or else 25 s.
  std::optional<Duration> timeout{};
  /// `refuse` does not wait for queued work: it completes as shut down.
  Queued queued = Queued::run;
};

/// What was still running when a stop's deadline passed.
struct Overrun {
  std::vector<std::string> running;
};

namespace detail {
class AppCore;
}

/// Owns a service's objects, jobs and executors.
///
/// Every member may be called from any thread, and from the App's own jobs and calls. Bad names
/// and values throw Error, and leave the App as it was. Executors accept work from construction;
/// jobs wait for `start`.
class App {
 public:
  explicit App(Config config = {});
  explicit App(std::shared_ptr<Clock> clock, Config config = {});
  /// `clock` must outlive the App.
  explicit App(Clock& clock, Config config = {});
  App(const App&) = delete;
  App& operator=(const App&) = delete;
  /// Stops, waits for all work however long it takes, and destroys the objects: the last added
  /// first, with a drain after each.
  ~App();

  // Objects

  /// Builds a `T` from `arguments`, after an optional Instance. Its `[[async]]` methods are
  /// asynchronous from then on, and its jobs start with the App, or now if that is running. The
  /// result is a `T&`, of a class that cannot be copied if `T` has such methods.
  template <class T, class... Arguments>
  typename detail::Added<T>::type& add(Arguments&&... arguments) {
    if constexpr (detail::require_table<T>()) {
      return detail::Added<T>::of(build<T>(std::forward<Arguments>(arguments)...).get());
    } else {
      return get<T>();
    }
  }

  /// Like `add`, but you share ownership. After `remove` or a stop, its async calls are refused.
  template <class T, class... Arguments>
  std::shared_ptr<T> make_shared(Arguments&&... arguments) {
    if constexpr (detail::require_table<T>()) {
      return std::static_pointer_cast<T>(build<T>(std::forward<Arguments>(arguments)...));
    } else {
      return nullptr;
    }
  }

  /// Schedules an object that already exists, and shares its ownership.
  template <class T>
  T& attach(std::shared_ptr<T> object, const Instance& instance = {}) {
    if constexpr (detail::require_table<T>()) {
      static_assert(std::is_same_v<typename reflect::Table<T>::Managed, T>,
                    "an object with [[async]] methods must be built by the App, or its calls would "
                    "stay synchronous: use app.make_shared<T>(...) or app.add<T>(...)");
      if (!object) throw Error("attach needs an object, not a null pointer");
      adopt(detail::erase(*object), object, &instance);
    }
    return *object;
  }

  /// Adds every class of the groups, such as `components::shop`, in an order in which each
  /// constructor can be given what it takes by reference: another of them, an object added before,
  /// the App or its Clock. A missing, ambiguous or cyclic dependency throws Error.
  template <class... Groups>
  void add_components() {
    add_group(decltype(detail::join(Groups{}...)){});
  }

  /// The one object that was added as a `T`, or else the one that derives from it.
  template <class T>
  [[nodiscard]] T& get() {
    return *static_cast<T*>(find(detail::wanted<T>()));
  }

  /// Cancels the object's jobs, drains its work, runs its stop hooks and lets go of it. From the
  /// App's own work or an adopted loop, only the cancelling is done before this returns.
  template <class T>
    requires(std::is_class_v<T> && !std::is_convertible_v<const T&, std::string_view>)
  void remove(const T& object) {
    if constexpr (requires { typename T::element_type; }) {
      remove(*object);
    } else {
      remove_object(detail::identity_of(object));
    }
  }
  /// Removes every object of that Instance, the last added first.
  void remove(std::string_view instance);

  /// Plugs in a post-processor. A store must come before the objects with durable methods.
  void use(std::shared_ptr<PostProcessor> processor);

  /// Wraps every run: each job, async call, stored call and hook. The first added is the outermost.
  void around(Interceptor interceptor);
  /// Wraps the methods that have `attribute`, which the tool must be given with `--around`. Add it
  /// before their objects.
  void around(std::string attribute, Interceptor interceptor);

  // Jobs

  Job schedule(std::string name, Trigger trigger, JobBody body, JobOptions options = {});
  /// Throws Error, with a suggestion, if there is no such job.
  [[nodiscard]] Job job(std::string_view name) const;
  [[nodiscard]] std::optional<Job> find_job(std::string_view name) const;
  [[nodiscard]] std::vector<Job> jobs() const;
  /// These act on every job that there is now.
  void pause_all();
  void resume_all();
  void cancel_all();

  /// For the `calendar` option. Add it before the jobs that name it.
  void add_calendar(std::string name, Calendar calendar);
  /// For `trigger = "name"` in the configuration.
  void add_trigger(std::string name, Trigger trigger);

  // Executors

  /// Runs `body` on the named executor, and returns the Future of its result.
  template <class F>
  auto submit(std::string_view executor, F&& body) {
    return site(executor).submit(std::forward<F>(body));
  }
  template <class F>
  auto submit(F&& body) {
    return submit({}, std::forward<F>(body));
  }
  /// For many calls, and for `post`, which makes no Future. An empty name is the async executor.
  [[nodiscard]] const CallSite& site(std::string_view executor = {});

  /// Add one before whatever names it. The configuration's keys win over `options`. The built-in
  /// pools, "async" and "scheduler", can be replaced until they are first used.
  void add_executor(std::string name, PoolOptions options);
  /// The App shares ownership, and never stops it.
  void add_executor(std::string name, std::shared_ptr<Executor> executor);
  /// Which executor serves calls, and jobs, that name none. Set them before they are first used.
  void set_async_executor(std::string name);
  void set_scheduler_executor(std::string name);
  [[nodiscard]] std::vector<std::pair<std::string, ExecutorStats>> executor_stats() const;

  /// Carries a trace id or the like from each caller's thread to the call's.
  void carry_context(ContextHook hook);

  // Reports

  /// Replaces the handler of exceptions that have no caller. By default they are logged.
  void on_error(ErrorHandler handler);
  /// Replaces the log, which by default is standard error.
  void on_log(LogHandler handler);
  /// Adds a listener for all jobs, for as long as the App lives.
  void on_job_event(JobListener listener);
  /// The same for every run: of jobs, async calls, stored calls and hooks.
  void on_run_event(JobListener listener);
  /// For `exception_handler = "name"` in the configuration, which gives it async calls' errors.
  void add_error_handler(std::string name, ErrorHandler handler);
  void log(LogLevel level, std::string_view text) const noexcept;
  [[nodiscard]] Health health() const;

  // Configuration

  [[nodiscard]] Config config() const;
  /// Applies changed schedules at once, all or none. Without an argument, reads the file again.
  void reload();
  void reload(Config config);

  // Life

  /// Runs the start hooks and starts the jobs. If that throws, the App has stopped. Once only.
  void start();
  /// Starts, waits for SIGINT, SIGTERM or `stop`, and stops. Returns the process's exit status, and
  /// logs a failed start. If the stop overruns, flushes the output and ends the process.
  [[nodiscard]] int run();
  /// Stops the triggers, requests `stop_token`, drains, and runs the stop hooks. The objects live
  /// on until `~App`. From the App's own work or an adopted loop, only begins that and returns.
  std::optional<Overrun> stop(StopOptions options = {});
  /// The same without blocking.
  Future<std::optional<Overrun>> async_stop(StopOptions options = {});
  /// Requested when a stop begins.
  [[nodiscard]] std::stop_token stop_token() const noexcept;

  [[nodiscard]] Clock& clock() const noexcept;

 private:
  friend class detail::AppCore;

  template <class T, class... Arguments>
  std::shared_ptr<void> build(Arguments&&... arguments) {
    return build_as<T>(nullptr, std::forward<Arguments>(arguments)...);
  }
  template <class T, class First, class... Rest>
    requires std::is_same_v<std::remove_cvref_t<First>, Instance>
  std::shared_ptr<void> build(First&& instance, Rest&&... arguments) {
    return build_as<T>(&instance, std::forward<Rest>(arguments)...);
  }
  template <class T, class... Arguments>
  std::shared_ptr<void> build_as(const Instance* instance, Arguments&&... arguments) {
    using Managed = typename reflect::Table<T>::Managed;
    std::shared_ptr<void> owner =
        detail::make_owned<T, Managed>(std::forward<Arguments>(arguments)...);
    adopt(detail::erase(*static_cast<T*>(owner.get())), owner, instance);
    return owner;
  }

  template <class... All>
  void add_group([[maybe_unused]] reflect::Group<All...> all) {
    add_in_order({recipe<All>(all, typename reflect::Table<All>::Needs{})...});
  }
  template <class T, class All, class... Needs>
  static detail::Recipe recipe([[maybe_unused]] All all, reflect::Group<Needs...>) {
    return {&reflect::Table<T>::info, &typeid(T), {detail::need<Needs>(all)...}, [](App& app) {
              return detail::identity_of(app.add<T>(app.get<Needs>()...));
            }};
  }

  /// Throws Error in a forked child.
  [[nodiscard]] detail::AppCore& core() const;
  void adopt(const detail::AnyObject& object, const std::shared_ptr<void>& owner,
             const Instance* instance);
  void add_in_order(const std::vector<detail::Recipe>& recipes);
  void* find(const detail::Wanted& wanted);
  void remove_object(const void* identity);

  std::unique_ptr<detail::AppCore> core_;
};

}  // namespace mainspring
