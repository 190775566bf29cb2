#pragma once

#include <mainspring/post_processor.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mainspring {

struct StoreOptions {
  /// Applications with different names share a database and nothing in it. Up to 48 letters,
  /// digits, '.', '-' and '_'.
  std::string application = "default";
  /// What operators see this process as. By default "host:pid". It need not be unique.
  std::string node{};
  /// How long a node may be silent before others take over its runs. PostgreSQL only.
  Duration lease = std::chrono::seconds(10);
  /// How long to wait for one answer of the database.
  Duration timeout = std::chrono::seconds(5);
  /// How many of each job's latest runs are kept.
  int history = 20;
  /// How many more attempts a failed durable call gets, before it is kept as failed.
  int call_retries = 10;
  /// The wait before a durable call's first retry. It doubles for each further one.
  Duration call_backoff = std::chrono::seconds(1);
  /// How long a job that no node has stays stored. `Duration::max()` keeps it for good.
  Duration retention = std::chrono::days(30);
};

/// Keeps an App's cluster-scoped jobs and durable calls in a database. <mainspring/sqlite.hpp> and
/// <mainspring/postgres.hpp> make one, for one `App::use`.
///
/// The members below are safe from any thread once it is in use, and also after the App has gone.
/// They wait for the database, and throw Error if it is away. Times are by the database's clock.
class Store : public PostProcessor {
 public:
  /// A process that holds a lease.
  struct Node {
    std::string name;
    TimePoint started;
    TimePoint last_seen;
    bool is_this_node = false;
  };

  /// An attempt that has ended.
  struct PastRun {
    RunTimes times;
    int attempt = 1;
    std::int64_t fencing_token = 0;
    /// Empty if it was cut short by a crash or a lost lease. `times.finished` is then when that
    /// was noticed.
    std::optional<RunResult> result;
    std::string node;
    std::string error;
  };

  /// A durable call that has no attempts left, or no longer fits its method.
  struct FailedCall {
    std::int64_t id = 0;
    /// "acme/Mailer::send".
    std::string method;
    /// JSON.
    std::string arguments;
    TimePoint stored;
    TimePoint failed;
    int attempts = 0;
    std::string error;
  };

  /// The oldest first.
  [[nodiscard]] virtual std::vector<Node> nodes() = 0;
  /// The job's runs on all nodes, the latest first. Empty if the store has no such job.
  [[nodiscard]] virtual std::vector<PastRun> history(std::string_view job, std::size_t limit) = 0;
  /// The latest first.
  [[nodiscard]] virtual std::vector<FailedCall> failed_calls(std::size_t limit) = 0;

  /// Gives a failed call all its attempts again. False if there is no such failed call.
  virtual bool retry_call(std::int64_t id) = 0;
  /// Deletes a failed call. False if there is no such failed call.
  virtual bool discard_call(std::int64_t id) = 0;
};

}  // namespace mainspring
