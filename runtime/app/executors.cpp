#include "app/executors.hpp"

#include "execute/adapter.hpp"
#include "execute/pool.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mainspring::detail {
namespace {

std::shared_ptr<Executor> make_pool(const std::string& name, PoolOptions options) {
  if (options.thread_name_prefix.empty()) options.thread_name_prefix = name + "-";
  try {
    return std::make_shared<ThreadPool>(std::move(options));
  } catch (const Error& error) {
    throw Error("executor '" + name + "': " + error.what(), error.code());
  }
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
  if (!named_.contains(name))
    throw Error(no_such("executor", name, names_in(named_)), ErrorCode::not_found);
  Default& current = defaults_[purpose];
  if (current.is_configured) return;
  if (current.is_used && current.choice.name != name) {
    throw Error("the default executor is already in use; choose it before adding objects",
                ErrorCode::wrong_state);
  }
  current.choice = {std::move(name), {}};
}

Executors::Named& Executors::use(std::string_view name, std::string_view where) {
  if (name.empty()) return use(Purpose::calls);
  const auto found = named_.find(name);
  if (found == named_.end()) {
    fail_at(where,
            no_such("executor", name, names_in(named_),
                    "add it with app.add_executor, or in the configuration"),
            ErrorCode::not_found);
  }
  Named& named = found->second;
  if (!named.route) {
    named.route =
        std::make_shared<Endpoint>("submit(" + found->first + ")", environment_, named.executor);
    named.site = CallSite(named.route);
  }
  return named;
}

Executors::Named& Executors::use(Purpose purpose) {
  Default& chosen = defaults_[purpose];
  Named& named = use(chosen.choice.name, chosen.choice.where);
  chosen.is_used = true;
  return named;
}

std::shared_ptr<Executor> Executors::get(std::string_view name) { return route(name)->executor(); }

const CallSite& Executors::site(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return use(name).site;
}

std::shared_ptr<Route> Executors::route(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return use(name).route;
}

std::string Executors::default_name(Purpose purpose) {
  const std::lock_guard lock(mutex_);
  use(purpose);
  return defaults_[purpose].choice.name;
}

void Executors::warn_of_misspelt() const {
  std::vector<std::string> warnings;
  std::unique_lock lock(mutex_);
  for (const auto& [name, named] : named_) {
    if (named.origin != Origin::configuration || named.route) continue;
    std::vector<std::string_view> others;
    for (const auto& [other, its] : named_) {
      if (its.origin != Origin::configuration) others.emplace_back(other);
    }
    if (const std::string suggestion = did_you_mean(name, others); !suggestion.empty()) {
      warnings.push_back(fmt::format("nothing uses the executor '{}'{}", name, suggestion));
    }
  }
  lock.unlock();
  for (const std::string& text : warnings)
    environment_->tracker.reporter.log(LogLevel::warning, text);
}

std::vector<std::pair<std::string, ExecutorStats>> Executors::stats() const {
  std::vector<std::pair<std::string, ExecutorStats>> all;
  const std::lock_guard lock(mutex_);
  all.reserve(named_.size());
  for (const auto& [name, named] : named_) all.emplace_back(name, named.executor->stats());
  return all;
}

// Looks twice, because work that moves between executors could be missed by one look.
bool Executors::are_settled() const {
  const WorkTracker& tracker = environment_->tracker;
  if (tracker.idle()) return true;
  const auto look = [&]() -> std::optional<std::array<std::uint64_t, 4>> {
    const WorkTracker::Parking parking = tracker.parking();
    std::uint64_t running = 0, completed = 0;
    for (const auto& [origin, executor] : snapshot()) {
      const ExecutorStats stats = executor->stats();
      if (stats.queued != 0 && stats.running < std::max<std::size_t>(1, stats.max_threads))
        return {};
      const bool keeps_stats = Pool::behind(*executor) || dynamic_cast<Adapter*>(executor.get()) ||
                               dynamic_cast<InlineExecutor*>(executor.get());
      if (!keeps_stats && parking.blocked == 0) return {};
      running += stats.running;
      completed += stats.completed;
    }
    if (running > parking.blocked) return {};
    return {{tracker.in_flight.entered(), tracker.in_flight.left(), parking.epoch, completed}};
  };
  const auto first = look();
  return first && first == look();
}

std::vector<std::shared_ptr<Endpoint>> Executors::endpoints() const {
  std::vector<std::shared_ptr<Endpoint>> all;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, named] : named_) {
    if (named.route) all.push_back(named.route);
  }
  return all;
}

std::vector<std::pair<Executors::Origin, std::shared_ptr<Executor>>> Executors::snapshot() const {
  std::vector<std::pair<Origin, std::shared_ptr<Executor>>> all;
  const std::lock_guard lock(mutex_);
  all.reserve(named_.size());
  for (const auto& [name, named] : named_) all.emplace_back(named.origin, named.executor);
  return all;
}

void Executors::refuse_queued() {
  for (const auto& [origin, executor] : snapshot()) {
    if (auto* adapter = dynamic_cast<Adapter*>(executor.get())) {
      adapter->refuse_queued(Refusal::shut_down);
    } else if (Pool* pool = Pool::behind(*executor); pool && origin != Origin::user) {
      pool->refuse_queued(Refusal::shut_down);
    }
  }
}

void Executors::release_threads() {
  for (const auto& [origin, executor] : snapshot()) {
    if (Pool* pool = Pool::behind(*executor); pool && origin != Origin::user) {
      pool->release_threads();
    }
  }
}

}  // namespace mainspring::detail
