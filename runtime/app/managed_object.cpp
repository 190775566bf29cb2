#include "app/managed_object.hpp"

#include "app/built_in_processors.hpp"
#include "base/text.hpp"
#include "execute/pool.hpp"
#include "execute/serial.hpp"

#include <algorithm>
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
  for (const reflect::Method& method : type.methods) {
    if (method.name == wanted.name && can_be_scheduled(method)) return method;
  }
  const std::string owner(type.name);
  if (type.method(wanted.name)) {
    fail_at(wanted.where, owner + "::" + wanted.name +
                              " cannot be scheduled: it must take nothing, a "
                              "std::stop_token or a const mainspring::Run&");
  }
  const char* hint = type.annotation("component")
                         ? "it must be public"
                         : "mark the class [[component]], so that its public methods are known";
  const std::vector names(std::from_range,
                          type.methods | std::views::transform(&reflect::Method::name));
  fail_at(wanted.where, no_such("method of " + owner, wanted.name, names, hint),
          ErrorCode::not_found);
}

}  // namespace

ManagedObject::ManagedObject(const Services& services, const AnyObject& object,
                             std::shared_ptr<void> owner, Instance instance)
    : services_(services),
      object_(object),
      owner_(std::move(owner)),
      instance_(std::move(instance)) {}

std::shared_ptr<Endpoint> ManagedObject::make_endpoint(std::string name,
                                                       std::shared_ptr<Executor> executor) {
  if (!executor) executor = std::make_shared<InlineExecutor>();
  return std::make_shared<Endpoint>(std::move(name), services_.environment, std::move(executor),
                                    this);
}

std::shared_ptr<Endpoint> ManagedObject::own_route() {
  return serial_route_ ? serial_route_ : make_endpoint(qualify(type().name));
}

template <class T>
void ManagedObject::add(Additions<T>& to, T item) {
  const std::lock_guard lock(mutex_);
  to.push_back({std::move(item), processor_});
}

template <class T>
std::vector<T> ManagedObject::items_of(const Additions<T>& additions) const {
  const std::lock_guard lock(mutex_);
  return {std::from_range, additions | std::views::transform(&Added<T>::item)};
}

template <class T>
std::vector<T> ManagedObject::take_out(Additions<T>& additions, const PostProcessor& by) {
  std::vector<T> items;
  const std::lock_guard lock(mutex_);
  std::erase_if(additions, [&](const Added<T>& added) {
    if (added.by == &by) items.push_back(added.item);
    return added.by == &by;
  });
  return items;
}

void ManagedObject::process(PostProcessor& processor) {
  const Scoped by(processor_, &processor);
  processor.process(*this);
}

std::vector<Job> ManagedObject::undo(const PostProcessor& processor, bool may_wait) noexcept {
  std::vector<Job> cancelled = take_out(jobs_, processor);
  for (const Job& job : cancelled) may_wait ? job.cancel_and_wait() : job.cancel();
  take_out(pending_links_, processor);
  const auto stop_hooks = take_out(stop_hooks_, processor);
  if (std::ranges::any_of(take_out(start_hooks_, processor), &Hook::has_succeeded)) {
    run_stop_hooks(stop_hooks, [](const std::string&) {});
  }
  for (const auto& endpoint : take_out(endpoints_, processor)) {
    endpoint->close();
    endpoint->drop_retries();
    if (may_wait) wait_until(services_.clock, [&] { return endpoint->in_flight.pending() == 0; });
    const std::lock_guard lock(mutex_);
    if (endpoint->in_flight.pending() != 0)
      endpoints_.push_back({endpoint, nullptr});  // It drains with the object.
  }
  if (serial_by_ == &processor) serial_.reset();
  return cancelled;
}

void ManagedObject::make_serial(std::string_view executor) {
  if (serial_) return;
  serial_by_ = processor_;
  serial_executor_ =
      executor.empty() ? services_.executors.default_name(Executors::Purpose::calls) : executor;
  serial_ = std::make_shared<Serial>(services_.executors.get(serial_executor_));
  serial_route_ = make_endpoint(qualify(type().name), serial_);
  serial_route_->is_carrier = true;
}

std::shared_ptr<Executor> ManagedObject::executor_for(std::string_view name) const {
  if (!serial_) return services_.executors.get(name);
  if (name.empty() || name == serial_executor_) return serial_;
  throw Error(std::string(type().name) + " is [[serial]], so all its work runs on one executor, '" +
              serial_executor_ + "'; it cannot also use '" + std::string(name) + "'");
}

CallSite ManagedObject::open_site(std::string name, std::string_view executor) {
  auto route = make_endpoint(std::move(name), executor_for(executor));
  add(endpoints_, route);
  return CallSite(std::move(route));
}

Declaration ManagedObject::declare(std::string name, Plan plan, JobBody body) {
  Declaration declaration{std::move(name), std::move(plan), std::move(body)};
  if (serial_) {
    declaration.serial_route = [this](std::string_view executor) {
      static_cast<void>(executor_for(executor));
      return serial_route_;
    };
  }
  return declaration;
}

Job ManagedObject::schedule(std::string name, Plan plan, JobBody body) {
  if (instance().empty() && services_.scheduler.find(name)) {
    throw Error("there is already a job named '" + name +
                    "'; to add a class more than once, give each object a mainspring::Instance",
                ErrorCode::name_taken);
  }
  Job job = services_.job_registry.add(declare(std::move(name), std::move(plan), std::move(body)));
  own(job);
  return job;
}

void ManagedObject::own(Job job) { add(jobs_, std::move(job)); }

void ManagedObject::add_hook(When when, std::string name, JobBody body, RunOptions options) {
  add(when == When::start ? start_hooks_ : stop_hooks_,
      std::make_shared<Hook>(Hook{std::move(name), std::move(body), options}));
}

const std::shared_ptr<Chain>& ManagedObject::chain_of(const reflect::Method& method) {
  chains_.resize(type().methods.size());
  std::shared_ptr<Chain>& chain =
      chains_.at(static_cast<std::size_t>(&method - type().methods.data()));
  if (chain) return chain;
  chain = std::make_shared<Chain>(&method);
  for (const Around& entry : services_.interceptors) entry.link(*chain);
  return chain;
}

void ManagedObject::link(const Around& entry) {
  for (const auto& chain : chains_) {
    if (chain) entry.link(*chain);
  }
}

void ManagedObject::around(const reflect::Method& method, Interceptor interceptor) {
  const bool is_own =
      std::ranges::any_of(type().methods, [&](const auto& own) { return &own == &method; });
  if (!is_own || !interceptor)
    throw Error("around needs a method of " + std::string(type().name) + ", and a function");
  if (!method.site && !method.annotation("scheduled") && !method.annotation("on_start") &&
      !method.annotation("on_stop")) {
    throw Error("cannot wrap " + name_of(method) +
                ", whose calls do not pass through Mainspring; give it an attribute, and the "
                "tool --around with that attribute's name");
  }
  add(pending_links_,
      {chain_of(method).get(), {std::make_shared<Interceptor>(std::move(interceptor))}});
}

void ManagedObject::commit() {
  const std::lock_guard lock(mutex_);
  for (auto& [pending, by] : std::exchange(pending_links_, {})) {
    pending.first->links.append(std::move(pending.second));
    services_.environment->is_observed = true;
  }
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
  bare.front() = to_lower(bare.front());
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
    if (!entry.ref || !std::ranges::contains(names, entry.ref->name)) continue;
    const reflect::Method& method = method_to_schedule(type(), *entry.method);
    const std::string numbered = namer.next(method);
    const bool names_instance = entry.ref->name == instance();
    Declaration& declaration = declarations.emplace_back(
        declare(entry.id.name.empty() ? numbered
                : names_instance      ? entry.id.name
                                      : qualify(entry.id.name),
                plan_for(*this, method, nullptr), body_for(*this, method)));
    declaration.entry = std::make_shared<JobSettings>(entry);
    declaration.target = {this, &method};
  }
  return declarations;
}

void ManagedObject::run(const Hook& hook) {
  const auto route = own_route();
  const Scoped inside(this_thread.route, route.get());
  const std::stop_token stop = app().stop_token();
  const RetryPolicy policy = RetryPolicy().with(hook.options);
  int failures = 0;
  for (Run facts{.scheduled_time = services_.clock.now()};; ++facts.attempt) {
    const Outcome outcome = attempt(hook, facts);
    const std::optional<Duration> delay = plan_retry(policy, outcome, failures);
    if (delay && !stop.stop_requested()) {
      if (outcome.error) services_.tracker.reporter.report(hook.name, outcome.error);
      if (services_.tracker.timer->sleep_for(*delay, stop)) continue;
    }
    if (outcome.error) std::rethrow_exception(outcome.error);
    if (delay)
      std::rethrow_exception(refusal_error(Refusal::shut_down, "the next attempt of " + hook.name));
    return;
  }
}

Outcome ManagedObject::attempt(const Hook& hook, const Run& facts) {
  Execution execution(
      *services_.environment, hook.name,
      stage_ == Stage::stopped ? Execution::Kind::stop_hook : Execution::Kind::job_or_start_hook);
  execution.run = facts;
  execution.chain = JobCall::chain_of(hook.body);
  execution.timeout = hook.options.timeout;
  const auto invoke = [&] {
    std::optional<Serial::StopHook> holds_turn;
    if (serial_ && stage_ == Stage::stopped) holds_turn.emplace(*serial_);
    const CurrentRun::Scope scope(execution);
    JobCall body(hook.body);
    return execution.invoke(body);
  };
  // A user's executor may not be running yet, or any more.
  const bool takes_turn =
      serial_ && Pool::behind(serial_->target()) && !serial_->contains_this_thread();
  if (const auto result = takes_turn ? CallSite(serial_route_).submit(invoke).get() : invoke()) {
    FutureCore::wait(result, std::nullopt);
  }
  const CurrentRun::Scope scope(execution);
  Outcome outcome = execution.end();
  execution.publish_end(outcome);
  return outcome;
}

bool ManagedObject::run_start_hooks() {
  const std::lock_guard lock(stage_mutex_);
  if (is_in_start_hook_) return false;
  const Scoped inside(is_in_start_hook_, true);
  while (stage_ != Stage::stopped) {
    // A hook may add a post-processor, and that more hooks.
    const auto hooks = items_of(start_hooks_);
    const auto next = std::ranges::find(hooks, false, &Hook::is_taken);
    if (next != hooks.end()) {
      (*next)->is_taken = true;
      run(**next);
      (*next)->has_succeeded = true;
    }
    // From the first hook on: if a later one throws, what that has started must still be stopped.
    if (stage_ == Stage::added) stage_ = Stage::started;
    if (next == hooks.end()) return true;
  }
  return false;
}

void ManagedObject::start_jobs() {
  for (const Job& job : jobs()) services_.scheduler.start_job(job);
}

bool ManagedObject::has_stop_hooks() const {
  const std::lock_guard lock(mutex_);
  return !stop_hooks_.empty() && stage_ == Stage::started;
}

void ManagedObject::stop(const std::function<void(const std::string&)>& enter_hook) noexcept {
  const std::lock_guard lock(stage_mutex_);
  if (stage_.exchange(Stage::stopped) == Stage::started)
    run_stop_hooks(items_of(stop_hooks_), enter_hook);
}

void ManagedObject::run_stop_hooks(
    const std::vector<std::shared_ptr<Hook>>& hooks,
    const std::function<void(const std::string&)>& enter_hook) noexcept {
  for (const auto& hook : std::views::reverse(hooks)) {
    enter_hook(hook->name);
    services_.tracker.reporter.guard(hook->name, [&] { run(*hook); });
    enter_hook({});
  }
}

std::vector<Job> ManagedObject::jobs() const { return items_of(jobs_); }

std::vector<std::shared_ptr<Endpoint>> ManagedObject::endpoints() const {
  return items_of(endpoints_);
}

// All that has left is counted before all that has entered, because one call can make another.
bool ManagedObject::idle() const {
  const std::lock_guard lock(mutex_);
  std::uint64_t left = 0, entered = 0;
  for (const auto& [route, by] : endpoints_) left += route->in_flight.left();
  for (const auto& [route, by] : endpoints_) entered += route->in_flight.entered();
  return left == entered;
}

void ManagedObject::drop_retries() noexcept {
  for (const auto& endpoint : endpoints()) endpoint->drop_retries();
}

void ManagedObject::close() noexcept {
  const std::lock_guard lock(mutex_);
  for (const auto& [route, by] : endpoints_) route->close();
}

void ManagedObject::refuse_queued() noexcept {
  if (serial_) serial_->refuse_queued(Refusal::shut_down);
}

void ManagedObject::destroy() noexcept {
  const auto route = own_route();
  const Scoped inside(this_thread.route, route.get());
  owner_.reset();
}

}  // namespace detail
}  // namespace mainspring
