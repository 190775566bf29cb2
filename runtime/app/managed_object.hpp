#pragma once

#include <mainspring/app.hpp>
#include "app/interceptors.hpp"
#include "app/job_registry.hpp"

namespace mainspring::detail {

/// What the parts of an App share.
struct Services {
  App& app;
  Clock& clock;
  const std::shared_ptr<RunEnvironment>& environment;
  WorkTracker& tracker;
  Scheduler& scheduler;
  Executors& executors;
  JobRegistry& job_registry;
  const std::vector<Around>& interceptors;
};

/// One object of an App, with its routes, jobs and hooks. Members that set things up need the App's
/// lock; those that run or wait for the object's code must not have it.
class ManagedObject final : public Object, public std::enable_shared_from_this<ManagedObject> {
 public:
  ManagedObject(const Services& services, const AnyObject& object, std::shared_ptr<void> owner,
                Instance instance);

  [[nodiscard]] App& app() const noexcept override { return services_.app; }
  [[nodiscard]] const reflect::Class& type() const noexcept override { return *object_.table; }
  [[nodiscard]] void* address() const noexcept override { return object_.address; }
  [[nodiscard]] const std::string& instance() const noexcept override { return instance_.name; }
  [[nodiscard]] const Config::Overrides& overrides() const noexcept override {
    return instance_.overrides;
  }
  void make_serial(std::string_view executor) override;
  CallSite open_site(std::string name, std::string_view executor) override;
  Job schedule(std::string name, Plan plan, JobBody body) override;
  void on_start(std::string name, JobBody hook) override {
    add_hook(When::start, std::move(name), std::move(hook));
  }
  void on_stop(std::string name, JobBody hook) override {
    add_hook(When::stop, std::move(name), std::move(hook));
  }
  void around(const reflect::Method& method, Interceptor interceptor) override;

  enum class When { start, stop };
  void add_hook(When when, std::string name, JobBody body, RunOptions options = {});
  /// One whose calls do not hold up the object's end. Without an executor, they run in place.
  std::shared_ptr<Endpoint> make_endpoint(std::string name,
                                          std::shared_ptr<Executor> executor = {});
  [[nodiscard]] const std::shared_ptr<Chain>& chain_of(const reflect::Method& method);
  /// For an interceptor that comes after the object.
  void link(const Around& entry);

  [[nodiscard]] const AnyObject& erased() const noexcept { return object_; }
  /// Every name by which the configuration's `ref` can mean this object.
  [[nodiscard]] std::vector<std::string> references(const AppSettings& settings) const;
  /// The jobs that `settings` declares on it. Throws Error for a method that it does not have.
  [[nodiscard]] std::vector<Declaration> configured_jobs(const AppSettings& settings);
  void own(Job job);

  /// Lets `processor` set things up, and remembers that they are its.
  void process(PostProcessor& processor);
  /// Puts the interceptors that post-processors have added in force.
  void commit();
  /// Takes what `processor` has set up away again, without the App's lock. With `may_wait`, its
  /// calls drain first. Returns its jobs, which are cancelled.
  std::vector<Job> undo(const PostProcessor& processor, bool may_wait) noexcept;

  /// Runs the start hooks that have not run. False if the object is on its way out, or if this
  /// thread is in one of them.
  bool run_start_hooks();
  void start_jobs();
  void start() {
    if (run_start_hooks()) start_jobs();
  }
  [[nodiscard]] bool has_stop_hooks() const;
  /// Runs the stop hooks, once, if it has started. See `Winding::enter_hook`.
  void stop(const std::function<void(const std::string&)>& enter_hook) noexcept;

  [[nodiscard]] std::vector<Job> jobs() const;
  [[nodiscard]] std::vector<std::shared_ptr<Endpoint>> endpoints() const;
  /// Whether no call is queued or running.
  [[nodiscard]] bool idle() const;
  void drop_retries() noexcept;
  /// From now on only its own work may call it.
  void close() noexcept;

  void refuse_queued() noexcept;
  /// Lets go of the object itself. If that destroys it, the destructor can still make calls.
  void destroy() noexcept;

 private:
  enum class Stage { added, started, stopped };
  struct Hook {
    std::string name;
    JobBody body;
    RunOptions options;
    bool is_taken = false, has_succeeded = false;
  };
  /// Something that a post-processor has set up.
  template <class T>
  struct Added {
    T item;
    const PostProcessor* by;
  };
  template <class T>
  using Additions = std::vector<Added<T>>;

  [[nodiscard]] std::shared_ptr<Executor> executor_for(std::string_view name) const;
  /// What its hooks and its destructor count as.
  std::shared_ptr<Endpoint> own_route();
  [[nodiscard]] Declaration declare(std::string name, Plan plan, JobBody body);
  template <class T>
  void add(Additions<T>& to, T item);
  template <class T>
  std::vector<T> items_of(const Additions<T>& additions) const;
  template <class T>
  std::vector<T> take_out(Additions<T>& additions, const PostProcessor& by);
  void run(const Hook& hook);
  [[nodiscard]] Outcome attempt(const Hook& hook, const Run& facts);
  void run_stop_hooks(const std::vector<std::shared_ptr<Hook>>& hooks,
                      const std::function<void(const std::string&)>& enter_hook) noexcept;

  const Services& services_;
  const AnyObject object_;
  std::shared_ptr<void> owner_;
  const Instance instance_;
  std::shared_ptr<Serial> serial_;
  std::string serial_executor_;
  /// The one that is in `process`, and the one that made the object serial.
  const PostProcessor *processor_ = nullptr, *serial_by_ = nullptr;
  /// For a serial object's jobs and hooks.
  std::shared_ptr<Endpoint> serial_route_;

  mutable std::mutex mutex_;
  Additions<std::shared_ptr<Endpoint>> endpoints_;
  Additions<Job> jobs_;
  Additions<std::pair<Chain*, Chain::Link>> pending_links_;
  std::vector<std::shared_ptr<Chain>> chains_;
  Additions<std::shared_ptr<Hook>> start_hooks_, stop_hooks_;

  /// Held while hooks run, so that a stop comes after a start that it races with.
  std::recursive_mutex stage_mutex_;
  std::atomic<Stage> stage_{Stage::added};
  bool is_in_start_hook_ = false;
};

using Objects = std::vector<std::shared_ptr<ManagedObject>>;

}  // namespace mainspring::detail
