#pragma once

#include <mainspring/call_site.hpp>
#include <mainspring/config.hpp>
#include <mainspring/health.hpp>
#include <mainspring/job.hpp>
#include <mainspring/job_options.hpp>
#include <mainspring/reflect.hpp>

namespace mainspring {

class App;

/// When and how a job runs.
struct Schedule {
  Trigger trigger;
  JobOptions options{};
  /// The zone for a `cron` that the configuration gives it, if its own trigger has none.
  std::optional<Zone> zone{};
};

/// An object of an App, as post-processors see it. The App owns it, and it is valid from
/// `PostProcessor::process` to the end of `PostProcessor::release`. Its const members are safe from
/// any thread; call the others only during `process`. What they set up ends with the object.
class Object {
 public:
  /// Reads a schedule from the configuration: when its job is added, and at each reload.
  using Plan = std::function<Schedule(const Config&)>;

  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  [[nodiscard]] virtual App& app() const noexcept = 0;
  [[nodiscard]] virtual const reflect::Class& type() const noexcept = 0;
  /// What the table's functions take as `object`.
  [[nodiscard]] virtual void* address() const noexcept = 0;
  /// The name and the overrides of its Instance, or empty.
  [[nodiscard]] virtual const std::string& instance() const noexcept = 0;
  [[nodiscard]] virtual const Config::Overrides& overrides() const noexcept = 0;

  /// `name`, after "instance/" if there is one.
  [[nodiscard]] std::string qualify(std::string_view name) const;
  /// "acme/Sync::pull".
  [[nodiscard]] std::string name_of(const reflect::Method& method) const;
  /// Fills placeholders as `Config::resolve` does, from the overrides first.
  [[nodiscard]] std::string resolve(std::string_view text) const;

  /// Makes all later sites and jobs of the object take turns, on that executor or the async one.
  virtual void make_serial(std::string_view executor) = 0;
  /// A way to call the object on that executor, or the async one. Throws Error if there is none.
  virtual CallSite open_site(std::string name, std::string_view executor = {}) = 0;
  /// Adds a job that starts once the object has. Throws Error.
  virtual Job schedule(std::string name, Plan plan, JobBody body) = 0;
  /// Start hooks run in order before the object's jobs, and what they throw fails the start. Stop
  /// hooks run in reverse after its work has drained, if it had started.
  virtual void on_start(std::string name, JobBody hook) = 0;
  virtual void on_stop(std::string name, JobBody hook) = 0;
  /// Wraps the calls and runs of one method, inside the App's interceptors. Throws Error unless the
  /// method is async, scheduled or a hook, or has an attribute that wraps.
  virtual void around(const reflect::Method& method, Interceptor interceptor) = 0;
};

/// Gives meaning to annotations, or adds a service to an App. Scheduling, async calls, the stores
/// and the dashboard are all post-processors. The App shares ownership, and calls one of these at a
/// time, except `check`.
class PostProcessor {
 public:
  PostProcessor() = default;
  PostProcessor(const PostProcessor&) = delete;
  PostProcessor& operator=(const PostProcessor&) = delete;
  virtual ~PostProcessor() = default;

  /// From `App::use`. What it throws fails that.
  virtual void attach(App& /*app*/) {}
  /// For every object, also those added before. What it throws fails the `add`.
  virtual void process(Object& /*object*/) {}
  /// Forget the object: it is being removed or destroyed, or its `add` has failed. Calls that were
  /// made through its sites still drain.
  virtual void release(Object& /*object*/) noexcept {}

  /// After the objects' start hooks, and before the first job. What it throws fails the start.
  virtual void start() {}
  /// A stop has begun: start no more work. Must not block.
  virtual void stopping() noexcept {}
  /// All work has drained. Called if `attach` succeeded, even if the App never started.
  virtual void stop() noexcept {}

  /// Adds its problems. Called from any thread, and must not block.
  virtual void check(Health& /*health*/) const {}
};

}  // namespace mainspring
