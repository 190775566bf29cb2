#include "store/call_writer.hpp"
#include "store/dispatcher.hpp"

#include <unistd.h>

#include <random>

namespace mainspring::detail::store {
namespace {

using namespace std::chrono_literals;

StoreOptions checked(StoreOptions options) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw Error(std::string("a store's ") + rule);
  };
  constexpr const char* plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
  const std::string& name = options.application;
  require(!name.empty() && name.size() <= 48 && name.find_first_not_of(plain) == std::string::npos,
          "application must be 1 to 48 letters, digits, '.', '-' and '_'");
  require(options.node.size() <= 300, "node may have at most 300 bytes");
  require(options.lease >= 500ms && options.lease <= 24h, "lease must be from 500ms to 24h");
  require(options.timeout >= 500ms && options.timeout <= 1h, "timeout must be from 500ms to 1h");
  require(options.history >= 0 && options.history <= 100'000, "history must be from 0 to 100,000");
  require(options.retention >= 1s, "retention must be 1s or more");
  require(options.call_retries >= 0 && options.call_retries <= 1'000'000,
          "call_retries must be from 0 to 1,000,000");
  require(options.call_backoff >= 0ns && options.call_backoff <= 24h,
          "call_backoff must be from 0 to 24h");
  if (options.node.empty()) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    options.node = std::string(host.data()) + ":" + std::to_string(getpid());
  }
  return options;
}

NodeId draw_node_id() {
  std::random_device device;
  return std::uniform_int_distribution<NodeId>(1)(device);
}

/// A store, as its App and its users see it.
class Engine final : public Store, public Delegate, public std::enable_shared_from_this<Engine> {
 public:
  Engine(std::unique_ptr<Database> database, StoreOptions options)
      : database_(std::move(database)), options_(checked(std::move(options))) {}

  // PostProcessor

  void attach(App& app) override {
    if (parts_) throw Error("a store serves one App only", ErrorCode::wrong_state);
    auto parts = std::make_unique<Parts>(*database_, options_, app);
    std::optional<std::string> outage;
    try {
      Session::Lock(parts->node.session).run([](Tables&) {});
    } catch (const Unreachable& error) {
      outage = error.what();
    }
    try {
      database_->occupy(app.clock());
      parts->node.host.set_store(shared_from_this(), std::bind_front(&Engine::bind, this));
    } catch (...) {
      database_->vacate();
      throw;
    }
    parts_ = std::move(parts);
    if (outage) parts_->node.outage.begin(Outage::Witness::lease, *outage);
  }

  // Its own start hooks come first, because the built-in post-processor does.
  void process(Object& object) override {
    if (!parts_->calls.serves(object)) return;
    object.on_start("the store", [this, &object] {
      parts_->calls.enable(object);
      wake();
    });
  }

  void release(Object& object) noexcept override { parts_->calls.release(object); }

  void start() override {
    parts_->node.lease.start(
        parts_->node.session, [this](const std::optional<Notification>& notification) {
          parts_->jobs.cache.invalidate(notification);
          if (!notification || notification->method)
            parts_->calls.invalidate(notification ? notification->method : std::nullopt);
          wake();
        });
    parts_->dispatcher.start();
  }

  void stopping() noexcept override {
    is_stopping_ = true;
    parts_->node.is_claiming = false;
    wake();
  }

  void stop() noexcept override {
    Node& node = parts_->node;
    parts_->dispatcher.stop();
    node.lease.stop(node.session);
    node.session.close([this] { parts_->jobs.cache.clear(); });
    node.notifier.close();
    node.lanes.clear();
    node.second_session.close();
    database_->vacate();
  }

  void check(Health& health) const override {
    if (auto cause = parts_->node.outage.cause()) {
      health.add({Health::Level::down, "store", std::move(*cause)});
    }
    parts_->jobs.cache.check(health);
    parts_->calls.check(health);
  }

  // Delegate

  void declare(const Job& job, const Trigger& trigger, const JobPolicy& policy) override {
    if (is_stopping_) return;
    const auto executor = parts_->node.host.executor_of(policy);
    parts_->jobs.cache.declare(std::make_shared<LocalJob>(
        LocalJob{job, Declared(trigger, policy), parts_->node.lanes.of(executor)}));
    wake();
  }

  // So that the jobs' statuses are the stored ones when `App::start` returns.
  void begin() override {
    Node& node = parts_->node;
    wait_until(*node.real_clock, [&] {
      return is_stopping_ || node.outage.cause() ||
             (parts_->jobs.cache.has_seen_all() && node.lease.membership()->has(node.id));
    });
    node.is_claiming = true;
    if (is_stopping_) node.is_claiming = false;
    wake();
  }

  void withdraw(const std::string& name) noexcept override {
    parts_->jobs.cache.withdraw(name);
    wake();
  }

  void set_paused(const std::string& name, bool paused) override {
    parts_->jobs.change(name, [&](JobRow& job) { job.machine().set_paused(paused); });
  }

  bool run_now(const std::string& name) override {
    bool is_accepted = false;
    parts_->jobs.change(name, [&](JobRow& job) { is_accepted = job.machine().run_now(); });
    return is_accepted;
  }

  void reschedule(const std::string& name, const Trigger& trigger) override {
    if (is<Trigger::Custom>(trigger)) {
      throw Error("cannot reschedule " + name +
                  " with a function, which no store can keep: declare the job with that trigger, "
                  "or give it scope = \"node\"");
    }
    parts_->jobs.change(name, [&](JobRow& job) { job.reschedule(trigger); });
  }

  void purge(const std::string& name) override { parts_->jobs.purge(name); }
  void complete(JobStatus& status) const override { parts_->jobs.cache.complete(status); }

  // Store

  std::vector<Store::Node> nodes() override {
    Membership membership = ask(&Tables::read_membership);
    std::vector<Store::Node> nodes;
    for (auto& [id, node, expires] : membership.members) {
      if (!database_->is_shared()) node.last_seen = membership.now;
      if (expires >= membership.now || node.is_this_node) nodes.push_back(std::move(node));
    }
    return nodes;
  }

  std::vector<PastRun> history(std::string_view job, std::size_t limit) override {
    return ask(&Tables::read_history, job, limit);
  }

  std::vector<FailedCall> failed_calls(std::size_t limit) override {
    return ask(&Tables::failed_calls, limit);
  }

  bool retry_call(std::int64_t id) override { return change_call(&Tables::retry_call, id); }
  bool discard_call(std::int64_t id) override { return change_call(&Tables::discard_call, id); }

 private:
  using Node = store::Node;

  struct Parts {
    Parts(Database& database, const StoreOptions& options, const App& app)
        : node(database, options, app) {}

    Node node;
    JobWorker jobs{node};
    CallWorker calls{node};
    CallWriter writer{node.front()};
    Dispatcher dispatcher{node, jobs, calls};
  };

  std::function<void(std::string)> bind(Object& object, const reflect::Method& method,
                                        const CallSite& site) {
    parts_->calls.bind(object, method, site);
    return [self = shared_from_this(), name = object.name_of(method)](std::string arguments) {
      try {
        self->parts_->writer.write(name, std::move(arguments));
      } catch (const Error&) {
        self->wake_for(name);  // It may have been stored all the same.
        throw;
      }
      self->wake_for(name);
    };
  }

  template <class Result, class... Parameters>
  Result ask(Result (Tables::*query)(Parameters...),
             std::type_identity_t<Parameters>... arguments) {
    if (!parts_)
      throw Error("the store is not in use yet: pass it to App::use first", ErrorCode::wrong_state);
    Result result{};
    parts_->node.front().transact([&](Tables& tables) { result = (tables.*query)(arguments...); });
    return result;
  }

  bool change_call(bool (Tables::*change)(RowId), RowId id) {
    const bool existed = ask(change, id);
    if (existed) wake_for(std::nullopt);
    return existed;
  }

  void wake() noexcept {
    parts_->node.wakeup->ring();
    announce_progress();
  }
  void wake_for(const std::optional<std::string>& method) {
    parts_->calls.invalidate(method);
    wake();
  }

  const std::unique_ptr<Database> database_;
  const StoreOptions options_;
  std::unique_ptr<Parts> parts_;
  std::atomic<bool> is_stopping_{false};
};

}  // namespace

Node::Node(Database& database, const StoreOptions& chosen, const App& app)
    : options(chosen),
      id(draw_node_id()),
      is_shared(database.is_shared()),
      host(app),
      clock(is_shared ? *real_clock : app.clock()),
      // A stop must not wait for a database that may be away, or for other nodes' notifications.
      wakeup(std::make_shared<Wakeup>(is_shared ? nullptr : &environment->tracker.in_flight)),
      session(database, options, id, options.timeout),
      second_session(database, options, id, options.timeout),
      lease(database, options, id, clock, notifier, outage),
      lanes(clock) {}

std::shared_ptr<Store> make_store(std::unique_ptr<Database> database, StoreOptions options) {
  return std::make_shared<Engine>(std::move(database), std::move(options));
}

}  // namespace mainspring::detail::store
