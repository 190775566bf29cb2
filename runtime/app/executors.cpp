#include "app/executors.hpp"

#include "execute/adapter.hpp"
#include "execute/pool.hpp"

#include <algorithm>
#include <format>

namespace mainspring::detail {
namespace {

std::shared_ptr<Executor> make_pool(const std::string& name, PoolOptions options) {
  if (options.thread_name_prefix.empty()) options.thread_name_prefix = name + "-";
  return at_place("executor '" + name + "'",
                  [&] { return std::make_shared<ThreadPool>(std::move(options)); });
}

// Whatever the configuration does not mention stays as the code has it.
PoolOptions overlay(PoolOptions code, const PoolOptions& configured, const Config& config,
                    const std::string& name) {
  const auto has = [&](const char* key) { return config.find("executors." + name + "." + key); };
  if (has("kind")) return configured;
  if (has("max_size")) code.max_size = configured.max_size;
  code.core_size =
      has("core_size") ? configured.core_size : std::min(code.core_size, code.max_size);
  code.max_size = std::max(code.max_size, code.core_size);
  if (has("queue_capacity")) code.queue_capacity = configured.queue_capacity;
  if (has("keep_alive")) code.keep_alive = configured.keep_alive;
  if (has("thread_name_prefix")) code.thread_name_prefix = configured.thread_name_prefix;
  if (has("rejection_policy")) code.rejection_policy = configured.rejection_policy;
  return code;
}

}  // namespace

Executors::Executors(std::shared_ptr<RunEnvironment> environment, Config config,
                     const AppSettings& settings)
    : environment_(std::move(environment)), config_(std::move(config)) {
  const auto built_in = [&](Purpose purpose, const char* name,
                            const std::optional<Reference>& configured) {
    put(name, Origin::built_in, make_pool(name, {}));
    defaults_[purpose] = {configured.value_or(Reference{name, {}}), configured.has_value()};
  };
  built_in(Purpose::calls, "async", settings.async_executor);
  built_in(Purpose::jobs, "scheduler", settings.scheduler_executor);
  for (const auto& [id, pool] : settings.executors) {
    put(id.name, Origin::configuration,
        pool ? make_pool(id.name, *pool) : std::make_shared<InlineExecutor>());
  }
}

void Executors::put(std::string name, Origin origin, std::shared_ptr<Executor> executor) {
  if (name.empty()) throw Error("an executor needs a name");
  if (const auto old = named_.find(name); old != named_.end()) {
    if (old->second.route) {
      throw Error("the executor '" + name + "' is already in use; add it before what runs on it",
                  ErrorCode::wrong_state);
    }
    const bool sized_by_file = old->second.origin == Origin::configuration && origin == Origin::app;
    if (old->second.origin != Origin::built_in && !sized_by_file) {
      throw Error("there is already an executor named '" + name + "'", ErrorCode::name_taken);
    }
  }
  named_.insert_or_assign(std::move(name), Named{origin, std::move(executor)});
}

void Executors::add(std::string name, PoolOptions options) {
  const std::lock_guard lock(mutex_);
  const auto old = named_.find(name);
  if (old != named_.end() && old->second.origin == Origin::configuration) {
    const Pool* configured = Pool::behind(*old->second.executor);
    if (!configured) return;
    options = overlay(std::move(options), configured->options(), config_, name);
  }
  auto pool = make_pool(name, std::move(options));
  put(std::move(name), Origin::app, std::move(pool));
}

void Executors::add(std::string name, std::shared_ptr<Executor> executor) {
  if (!executor) throw Error("the executor '" + name + "' is a null pointer");
  const std::lock_guard lock(mutex_);
  put(std::move(name), Origin::user, std::move(executor));
}

void Executors::set_default(Purpose purpose, std::string name) {
  const std::lock_guard lock(mutex_);
  look_up(named_, "executor", {name, {}});
  Default& current = defaults_[purpose];
  if (current.is_configured) return;
  if (current.is_used && current.choice.name != name) {
    throw Error("the default executor is already in use; choose it before adding objects",
                ErrorCode::wrong_state);
  }
  current.choice = {std::move(name), {}};
}

Executors::Named& Executors::use(const Reference& wanted) {
  if (wanted.name.empty()) return use(Purpose::calls);
  Named& named =
      look_up(named_, "executor", wanted, "add it with app.add_executor, or in the configuration");
  if (!named.route) {
    named.route =
        std::make_shared<Endpoint>("submit(" + wanted.name + ")", environment_, named.executor);
    named.site = CallSite(named.route);
  }
  return named;
}

Executors::Named& Executors::use(Purpose purpose) {
  Default& chosen = defaults_[purpose];
  Named& named = use(chosen.choice);
  chosen.is_used = true;
  return named;
}

std::shared_ptr<Executor> Executors::get(std::string_view name) { return route(name)->executor(); }

const CallSite& Executors::site(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return use({std::string(name), {}}).site;
}

std::shared_ptr<Route> Executors::route(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return use({std::string(name), {}}).route;
}

std::string Executors::default_name(Purpose purpose) {
  const std::lock_guard lock(mutex_);
  use(purpose);
  return defaults_[purpose].choice.name;
}

void Executors::warn_of_misspelt() const {
  ByName<Named> others = snapshot();
  const auto is_configured = [](const auto& entry) {
    return entry.second.origin == Origin::configuration;
  };
  std::erase_if(others, is_configured);
  for (const auto& [name, named] : snapshot()) {
    const std::string suggestion = did_you_mean(name, names_in(others));
    if (named.origin != Origin::configuration || named.route || suggestion.empty()) continue;
    environment_->tracker.reporter.log(
        LogLevel::warning, std::format("nothing uses the executor '{}'{}", name, suggestion));
  }
}

std::vector<std::pair<std::string, ExecutorStats>> Executors::stats() const {
  std::vector<std::pair<std::string, ExecutorStats>> all;
  for (const auto& [name, named] : snapshot()) all.emplace_back(name, named.executor->stats());
  return all;
}

// Looks twice, because work that moves between executors could be missed by one look.
bool Executors::are_settled() const {
  const WorkTracker& tracker = environment_->tracker;
  if (tracker.idle()) return true;
  const auto look = [&]() -> std::optional<std::array<std::uint64_t, 4>> {
    const Probes::Tally parking = tracker.parked.tally();
    std::uint64_t running = 0, completed = 0;
    ByName<Named> all = snapshot();
    all[""] = {Origin::built_in, tracker.timer->helpers};
    for (const auto& [name, named] : all) {
      const std::shared_ptr<Executor>& executor = named.executor;
      const ExecutorStats stats = executor->stats();
      if (stats.queued != 0 && stats.running < std::max<std::size_t>(1, stats.max_threads))
        return {};
      const bool keeps_stats = Pool::behind(*executor) || dynamic_cast<Adapter*>(executor.get()) ||
                               dynamic_cast<InlineExecutor*>(executor.get());
      if (!keeps_stats && parking.unmet == 0) return {};
      running += stats.running;
      completed += stats.completed;
    }
    if (running > parking.unmet) return {};
    return {{tracker.in_flight.entered(), tracker.in_flight.left(), parking.epoch, completed}};
  };
  const auto first = look();
  return first && first == look();
}

std::vector<std::shared_ptr<Endpoint>> Executors::endpoints() const {
  std::vector<std::shared_ptr<Endpoint>> all;
  for (const auto& [name, named] : snapshot()) {
    if (named.route) all.push_back(named.route);
  }
  return all;
}

ByName<Executors::Named> Executors::snapshot() const {
  const std::lock_guard lock(mutex_);
  return named_;
}

Pool* Executors::Named::own_pool() const noexcept {
  return origin == Origin::user ? nullptr : Pool::behind(*executor);
}

void Executors::refuse_queued() {
  for (const auto& [name, named] : snapshot()) {
    if (auto* adapter = dynamic_cast<Adapter*>(named.executor.get()))
      adapter->refuse_queued(Refusal::shut_down);
    if (Pool* pool = named.own_pool()) pool->refuse_queued(Refusal::shut_down);
  }
}

void Executors::release_threads() {
  for (const auto& [name, named] : snapshot()) {
    if (Pool* pool = named.own_pool()) pool->release_threads();
  }
}

}  // namespace mainspring::detail
