#pragma once

#include <mainspring/call_site.hpp>
#include <mainspring/reflect.hpp>
#include "execute/route.hpp"
#include "invoke/execution.hpp"

namespace mainspring::detail {

/// A route, with how its calls run: what a CallSite refers to.
class Endpoint final : public Route {
 public:
  Endpoint(std::string name, const std::shared_ptr<RunEnvironment>& shared,
           std::shared_ptr<Executor> executor, const void* owner = nullptr)
      : Route(std::move(name), {shared, &shared->tracker}, std::move(executor), owner),
        environment(*shared) {}

  static Endpoint& of(const CallSite& site) noexcept { return *site.endpoint_; }

  /// Throws as the executor does, and then dismisses `task`.
  void send(Task& task) const;
  /// Runs a stored call of `method` on the executor. `object` and `arguments` must stay valid
  /// until `launch` has ended.
  void launch(std::shared_ptr<Launch> launch, const reflect::Method& method, void* object,
              std::string_view arguments) noexcept;

  RunEnvironment& environment;
  /// For a durable method: stores a call's encoded arguments. Set before the first call.
  std::function<void(std::string)> store;
};

}  // namespace mainspring::detail
