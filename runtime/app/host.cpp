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

JobPolicy Host::policy_of(const Job& job) const {
  return core_.services().scheduler.policy_of(job);
}

bool Host::is_cancelled(const Job& job) const {
  const std::optional<Job> named = core_.services().scheduler.find(job.name());
  return !named || &named->name() != &job.name();
}

std::shared_ptr<Executor> Host::executor_of(const JobPolicy& policy) const {
  Executors& executors = core_.services().executors;
  return policy.route ? policy.route->executor()
                      : executors.get(executors.default_name(Executors::Purpose::jobs));
}

void Host::launch(const Job& job, std::shared_ptr<Launch> launch) const {
  core_.services().scheduler.launch(job, std::move(launch));
}
void Host::ask_trigger(const Job& job, const std::function<void()>& ask) const {
  core_.services().scheduler.ask_for_delegate(job, ask);
}
void Host::set_finished(const Job& job, bool has_finished) const {
  core_.services().scheduler.set_finished(job, has_finished);
}
void Host::report(const Job& job, const JobEffect& effect) const {
  core_.services().scheduler.report(job, effect);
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
