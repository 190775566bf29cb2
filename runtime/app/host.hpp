#pragma once

// All that the stores and admin may use beyond the public headers: this class, the rules that they
// share with the core, and its helpers.
#include <mainspring/app.hpp>
#include "base/text.hpp"
#include "config/app_settings.hpp"
#include "config/job_spec.hpp"
#include "schedule/delegate.hpp"

namespace mainspring::detail {

/// What a store does for a durable method: it returns the function that stores a call.
using BindDurable = std::function<std::function<void(std::string)>(
    Object& object, const reflect::Method& method, const CallSite& site)>;

/// An App, as the optional libraries see it. It must not outlive the App. Thread-safe.
class Host {
 public:
  explicit Host(const App& app);

  [[nodiscard]] const std::shared_ptr<RunEnvironment>& environment() const noexcept;
  [[nodiscard]] std::vector<std::shared_ptr<PostProcessor>> processors() const;
  /// Makes a store own the cluster's jobs and the durable calls. Throws Error.
  void set_store(std::shared_ptr<Delegate> delegate, BindDurable bind) const;

  [[nodiscard]] JobRunner& jobs() const noexcept;
  [[nodiscard]] std::shared_ptr<Executor> executor_of(const JobPolicy& policy) const;

  [[nodiscard]] static std::shared_ptr<Executor> executor_of(const CallSite& site) noexcept;
  [[nodiscard]] static RunOptions options_of(const CallSite& site) noexcept;
  /// For a serial object's executor, the one on which it takes turns; else null.
  [[nodiscard]] static Executor* serial_target(Executor& executor) noexcept;
  /// Runs a stored call. `object` and `arguments` must stay valid until `launch` has ended.
  static void launch(const CallSite& site, std::shared_ptr<Launch> launch,
                     const reflect::Method& method, void* object,
                     std::string_view arguments) noexcept;

 private:
  AppCore& core_;
};

}  // namespace mainspring::detail
