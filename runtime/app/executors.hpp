#pragma once

#include "app/names.hpp"
#include "invoke/endpoint.hpp"

namespace mainspring::detail {

/// An App's executors by name, and the routes to them that belong to no object. Thread-safe.
class Executors {
 public:
  enum class Purpose { calls, jobs };

  Executors(std::shared_ptr<RunEnvironment> environment, Config config,
            const AppSettings& settings);

  void add(std::string name, PoolOptions options);
  void add(std::string name, std::shared_ptr<Executor> executor);
  void set_default(Purpose purpose, std::string name);

  /// An empty name is the default for calls. These throw Error for an unknown name.
  [[nodiscard]] std::shared_ptr<Executor> get(std::string_view name);
  [[nodiscard]] const CallSite& site(std::string_view name);
  [[nodiscard]] std::shared_ptr<Route> route(std::string_view name);
  [[nodiscard]] std::string default_name(Purpose purpose);

  /// Logs each configured executor that nothing uses, and whose name is close to another's.
  void warn_of_misspelt() const;

  [[nodiscard]] std::vector<std::pair<std::string, ExecutorStats>> stats() const;
  /// For a manual clock: whether none of their threads can run.
  [[nodiscard]] bool are_settled() const;
  [[nodiscard]] std::vector<std::shared_ptr<Endpoint>> endpoints() const;

  /// In the App's own pools and in adapters. A user's pool may hold tasks that are not the App's.
  void refuse_queued();
  /// Waits for the App's own pools' threads to end. New ones start if more work comes.
  void release_threads();

 private:
  enum class Origin { built_in, configuration, app, user };

  struct Named {
    Origin origin;
    std::shared_ptr<Executor> executor;
    /// Set by the first use.
    std::shared_ptr<Endpoint> route{};
    CallSite site{};

    [[nodiscard]] Pool* own_pool() const noexcept;
  };

  struct Default {
    Reference choice;
    bool is_configured = false;
    bool is_used = false;
  };

  void put(std::string name, Origin origin, std::shared_ptr<Executor> executor);
  Named& use(const Reference& wanted);
  Named& use(Purpose purpose);
  [[nodiscard]] ByName<Named> snapshot() const;

  const std::shared_ptr<RunEnvironment> environment_;
  const Config config_;

  mutable std::mutex mutex_;
  ByName<Named> named_;
  std::map<Purpose, Default> defaults_;
};

}  // namespace mainspring::detail
