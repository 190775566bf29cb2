#include "app/host.hpp"

#include "app/core.hpp"
#include "execute/serial.hpp"

namespace mainspring::detail {

Host::Host(const App& app) : core_(AppCore::of(app)) {}

const std::shared_ptr<RunEnvironment>& Host::environment() const noexcept {
  return core_.services().environment;
}
Processors Host::processors() const { return core_.processors(); }

void Host::set_store(std::shared_ptr<Delegate> delegate, BindDurable bind) const {
  core_.services().scheduler.set_delegate(std::move(delegate));
  core_.locked([&] { core_.built_in().bind_durable = std::move(bind); });
}

JobRunner& Host::jobs() const noexcept { return core_.services().scheduler; }

std::shared_ptr<Executor> Host::executor_of(const JobPolicy& policy) const {
  Executors& executors = core_.services().executors;
  return policy.route ? policy.route->executor()
                      : executors.get(executors.default_name(Executors::Purpose::jobs));
}

std::shared_ptr<Executor> Host::executor_of(const CallSite& site) noexcept {
  return Endpoint::of(site).executor();
}

RunOptions Host::options_of(const CallSite& site) noexcept { return Endpoint::of(site).options(); }

Executor* Host::serial_target(Executor& executor) noexcept {
  const auto* serial = dynamic_cast<Serial*>(&executor);
  return serial ? &serial->target() : nullptr;
}

void Host::launch(const CallSite& site, std::shared_ptr<Launch> launch,
                  const reflect::Method& method, void* object,
                  std::string_view arguments) noexcept {
  Endpoint::of(site).launch(std::move(launch), method, object, arguments);
}

}  // namespace mainspring::detail
