#include "app/managed_object.hpp"

#include "app/built_in_processors.hpp"
#include "execute/pool.hpp"
#include "execute/serial.hpp"
#include "execute/this_thread.hpp"
#include "schedule/wait.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

namespace mainspring {

std::string Object::qualify(std::string_view name) const {
  return instance().empty() ? std::string(name) : instance() + "/" + std::string(name);
}

std::string Object::name_of(const reflect::Method& method) const {
  return qualify(type().name) + "::" + std::string(method.name);
}

std::string Object::resolve(std::string_view text) const {
  return app().config().resolve(text, overrides());
}

namespace detail {
namespace {

const reflect::Method& method_to_schedule(const reflect::Class& type, const Reference& wanted) {
  std::vector<std::string_view> names;
  for (const reflect::Method& method : type.methods) {
    if (method.name == wanted.name && can_be_scheduled(method)) return method;
    names.push_back(method.name);
  }
  const std::string owner(type.name);
  if (type.method(wanted.name)) {
    throw error_at(wanted.where, owner + "::" + wanted.name +
                                     " cannot be scheduled: it must take nothing, a "
                                     "std::stop_token or a const mainspring::Run&");
  }
  const char* hint = type.annotation("component")
                         ? "it must be public"
                         : "mark the class [[component]], so that its public methods are known";
  throw error_at(wanted.where, no_such("method of " + owner, wanted.name, names, hint));
}

}  // namespace

ManagedObject::ManagedObject(const Services& services, const AnyObject& object,
                             std::shared_ptr<void> owner, Instance instance)
    : services_(services),
      object_(object),
      owner_(std::move(owner)),
      instance_(std::move(instance)),
      own_route_(std::make_shared<Route>(qualify(type().name), services.tracker,
                                         std::make_shared<InlineExecutor>(), this)) {}

void ManagedObject::make_serial(std::string_view executor) {
  if (serial_) return;
  serial_executor_ =
      executor.empty() ? services_.executors.default_name(Executors::Purpose::calls) : executor;
  serial_ = std::make_shared<Serial>(services_.executors.get(serial_executor_));
  own_route_ = std::make_shared<Route>(own_route_->name(), services_.tracker, serial_, this);
}

std::shared_ptr<Executor> ManagedObject::executor_for(std::string_view name) const {
  if (!serial_) return services_.executors.get(name);
  if (name.empty() || name == serial_executor_) return serial_;
  throw Error(std::string(type().name) + " is [[serial]], so all its work runs on one executor, '" +
              serial_executor_ + "'; it cannot also use '" + std::string(name) + "'");
}

CallSite ManagedObject::open_site(std::string name, std::string_view executor) {
  auto route =
      std::make_shared<Route>(std::move(name), services_.tracker, executor_for(executor), this);
  const std::lock_guard lock(mutex_);
  return CallSite(routes_.emplace_back(std::move(route)));
}

Declaration ManagedObject::declare(std::string name, Plan plan, JobBody body) {
  Declaration declaration{std::move(name), std::move(plan), std::move(body)};
  if (serial_) {
    declaration.serial_route = [this](std::string_view executor) {
      static_cast<void>(executor_for(executor));
      return own_route_;
    };
  }
  return declaration;
}

Job ManagedObject::schedule(std::string name, Plan plan, JobBody body) {
  if (instance().empty() && services_.scheduler.find(name)) {
    throw Error("there is already a job named '" + name +
                "'; to add a class more than once, give each object a mainspring::Instance");
  }
  Job job = services_.job_registry.add(declare(std::move(name), std::move(plan), std::move(body)));
  own(job);
  return job;
}

void ManagedObject::own(Job job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
}

void ManagedObject::on_start(std::string name, JobBody hook) {
  const std::lock_guard lock(mutex_);
  start_hooks_.push_back({std::move(name), std::move(hook)});
}

void ManagedObject::on_stop(std::string name, JobBody hook) {
  const std::lock_guard lock(mutex_);
  stop_hooks_.push_back({std::move(name), std::move(hook)});
}

std::vector<std::string> ManagedObject::references(const AppSettings& settings) const {
  const std::string_view qualified = type().name;
  const std::size_t colons = qualified.substr(0, qualified.find('<')).rfind("::");
  std::string bare(colons == std::string_view::npos ? qualified : qualified.substr(colons + 2));
  std::vector<std::string> names{std::string(qualified), bare};
  for (const auto& [id, bean_class] : settings.beans) {
    // A file from a Java service names classes by their packages, which the port may not have.
    if (bean_class == bare || bean_class.ends_with("::" + bare)) names.push_back(id.name);
  }
  bare.front() = static_cast<char>(std::tolower(static_cast<unsigned char>(bare.front())));
  names.push_back(std::move(bare));
  if (!instance().empty()) names.push_back(instance());
  if (const reflect::Annotation* component = type().annotation("component")) {
    if (const auto name = component->get<std::string_view>("name")) names.emplace_back(*name);
  }
  return names;
}

std::vector<Declaration> ManagedObject::configured_jobs(const AppSettings& settings) {
  std::vector<Declaration> declarations;
  if (std::ranges::none_of(settings.jobs,
                           [](const auto& entry) { return entry.ref.has_value(); })) {
    return declarations;
  }
  const std::vector<std::string> names = references(settings);
  JobNamer namer(*this);
  namer.skip_annotated();
  for (const JobSettings& entry : settings.jobs) {
    if (!entry.ref || std::ranges::find(names, entry.ref->name) == names.end()) continue;
    const reflect::Method& method = method_to_schedule(type(), *entry.method);
    const std::string numbered = namer.next(method);
    const bool names_instance = entry.ref->name == instance();
    Declaration& declaration = declarations.emplace_back(
        declare(entry.id.name.empty() ? numbered
                : names_instance      ? entry.id.name
                                      : qualify(entry.id.name),
                plan_for(*this, method, nullptr), body_for(*this, method)));
    declaration.entry = entry;
    declaration.target = {this, &method};
  }
  return declarations;
}

void ManagedObject::run(const Hook& hook) {
  const Run facts{.scheduled_time = services_.clock.now(), .stop = app().stop_token()};
  const Scoped inside(this_thread.route, own_route_.get());
  // A user's executor may not be running yet, or any more.
  if (serial_ && Pool::behind(serial_->target()) && !serial_->contains_this_thread()) {
    const auto in_turn = [&] {
      std::optional<Serial::StopHook> holds_turn;
      if (stage_ == Stage::stopped) holds_turn.emplace(*serial_);
      return hook.body(facts);
    };
    return CallSite(own_route_).submit(in_turn).get();
  }
  if (Future<void> result = hook.body(facts); result.valid()) result.get();
}

bool ManagedObject::start() {
  const std::lock_guard lock(stage_mutex_);
  if (stage_ != Stage::added) return stage_ == Stage::started;
  // If a hook throws, what the others have started must still be stopped.
  for (const Hook& hook : start_hooks_) {
    run(hook);
    if (stage_ == Stage::stopped) return false;
    stage_ = Stage::started;
  }
  stage_ = Stage::started;
  return true;
}

void ManagedObject::start_jobs() {
  for (const Job& job : jobs()) services_.scheduler.start_job(job);
}

bool ManagedObject::has_stop_hooks() const {
  const std::lock_guard lock(mutex_);
  return !stop_hooks_.empty() && stage_ == Stage::started;
}

void ManagedObject::stop(const std::function<void(const std::string&)>& before) noexcept {
  const std::lock_guard lock(stage_mutex_);
  if (stage_.exchange(Stage::stopped) != Stage::started) return;
  for (const Hook& hook : std::views::reverse(stop_hooks_)) {
    if (before) before(hook.name);
    services_.tracker->reporter.guard(hook.name, [&] { run(hook); });
  }
}

std::vector<Job> ManagedObject::jobs() const {
  const std::lock_guard lock(mutex_);
  return jobs_;
}

std::vector<std::shared_ptr<Route>> ManagedObject::routes() const {
  const std::lock_guard lock(mutex_);
  return routes_;
}

// All that has left is counted before all that has entered, because one call can make another.
bool ManagedObject::idle() const {
  const std::lock_guard lock(mutex_);
  std::uint64_t left = 0, entered = 0;
  for (const auto& route : routes_) left += route->in_flight.left();
  for (const auto& route : routes_) entered += route->in_flight.entered();
  return left == entered;
}

void ManagedObject::close() noexcept {
  const std::lock_guard lock(mutex_);
  for (const auto& route : routes_) route->close();
}

void ManagedObject::close_and_drain() noexcept {
  close();
  wait_until(services_.clock, [this] { return idle(); });
}

void ManagedObject::refuse_queued() noexcept {
  if (serial_) serial_->refuse_queued(Refusal::shut_down);
}

void ManagedObject::destroy() noexcept {
  const Scoped inside(this_thread.route, own_route_.get());
  owner_.reset();
}

}  // namespace detail
}  // namespace mainspring
