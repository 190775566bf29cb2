#pragma once

#include "app/host.hpp"
#include "app/managed_object.hpp"

#include <map>

namespace mainspring::detail {

/// Carries out `serial`, `async`, `scheduled`, `on_start` and `on_stop`, and gives wrapped methods
/// their sites.
class BuiltInProcessor final : public PostProcessor {
 public:
  explicit BuiltInProcessor(const JobRegistry& configured) noexcept : configured_(configured) {}
  void process(Object& object) override;

  /// Set by a store, under the App's lock.
  BindDurable bind_durable;

 private:
  CallSite open_site(Object& object, const reflect::Method& method,
                     const reflect::Annotation& async) const;

  const JobRegistry& configured_;
};

/// "file:line:column".
std::string place_of(const reflect::Annotation& annotation);

/// Of an async method: its attribute's, under those that the configuration gives its class and then
/// its instance. Throws Error.
RunOptions call_options(const Object& object, const reflect::Method& method, const Config& config,
                        const AppSettings& settings);

bool can_be_scheduled(const reflect::Method& method) noexcept;
/// Calls a method that `can_be_scheduled`. An async one runs in place, on the job's executor.
JobBody body_for(ManagedObject& object, const reflect::Method& method);
/// The schedule of one `[[scheduled]]`; without one, what the method itself implies.
Object::Plan plan_for(const Object& object, const reflect::Method& method,
                      const reflect::Annotation* scheduled);

/// Gives "Class::method", then "Class::method#2" and so on.
class JobNamer {
 public:
  explicit JobNamer(const Object& object) noexcept : object_(object) {}

  std::string next(const reflect::Method& method);
  /// Passes the numbers that the class's own annotations use.
  void skip_annotated();

 private:
  const Object& object_;
  std::map<std::string_view, int> counts_;
};

}  // namespace mainspring::detail
