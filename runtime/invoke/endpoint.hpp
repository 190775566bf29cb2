#pragma once

#include <mainspring/call_site.hpp>
#include <mainspring/reflect.hpp>
#include "execute/queue_executor.hpp"
#include "execute/route.hpp"
#include "invoke/execution.hpp"

namespace mainspring::detail {

/// A route, with how its calls run: what a CallSite refers to. Thread-safe.
class Endpoint final : public Route, private RoomWatcher {
 public:
  /// The cohort of calls that wait for a retry, which are not stuck however long that takes.
  static constexpr InFlightCount::Cohort retrying = 2;

  Endpoint(std::string name, const std::shared_ptr<RunEnvironment>& shared,
           std::shared_ptr<Executor> executor, const void* owner = nullptr)
      : Route(std::move(name), {shared, &shared->tracker}, std::move(executor), owner),
        environment(*shared) {}

  static Endpoint& of(const CallSite& site) noexcept { return *site.endpoint_; }

  [[nodiscard]] const RunOptions& options() const noexcept {
    return *options_.load(std::memory_order_acquire);
  }
  [[nodiscard]] bool has_options() const noexcept { return &options() != &no_options; }
  /// They hold for the attempts that start from now on.
  void set_options(const RunOptions& options);
  /// Gives `execution` this endpoint's timeout and interceptors.
  void prepare(Execution& execution) noexcept {
    execution.chain = chain.get();
    execution.timeout = options().timeout;
    execution.overdue_runs = &overdue_runs;
  }

  /// Throws as the executor does, and then dismisses `task`.
  void send(Task& task);
  /// Sends `task` after `delay`, or refuses it if retries are dropped by then. `state` is its
  /// Future's, if it has one.
  void retry(Task&& task, Duration delay, FutureCore* state) noexcept;
  /// Refuses the retries that wait, and all later ones.
  void drop_retries() noexcept;
  /// Refuses those that wait: `only`'s, or all once the App's stop has been requested.
  static void drop_retries(WorkTracker& tracker, const Endpoint* only = nullptr) noexcept;

  /// Runs a stored call of `method` on the executor. `object` and `arguments` must stay valid
  /// until `launch` has ended.
  void launch(std::shared_ptr<Launch> launch, const reflect::Method& method, void* object,
              std::string_view arguments) noexcept;

  RunEnvironment& environment;
  // These three are set before the first call.
  std::shared_ptr<const Chain> chain;
  /// For a durable method: stores a call's encoded arguments.
  std::function<void(std::string)> store;
  bool is_carrier = false;

  // For the Watchdog.
  std::atomic<bool> is_watched{false};
  /// That of new calls: 0 or 1.
  std::atomic<InFlightCount::Cohort> cohort{0};
  alignas(cache_line) std::atomic<int> overdue_runs{0}, waiting_callers{0};
  /// When a caller last found room, or was the first to wait for it. In uptime.
  std::atomic<Duration> last_room{};

 private:
  class RetryWait;
  static constexpr RunOptions no_options{};

  void begin_wait() noexcept override;
  void end_wait() noexcept override;
  [[nodiscard]] bool drops_retries() const noexcept {
    return drops_retries_ || environment.stop.stop_requested();
  }

  std::atomic<bool> drops_retries_{false};
  alignas(cache_line) std::atomic<const RunOptions*> options_{&no_options};
  /// Those that were replaced stay, because a call may be reading them.
  AppendList<RunOptions> all_options_;
};

}  // namespace mainspring::detail
