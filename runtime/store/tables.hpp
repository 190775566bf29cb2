#pragma once

#include "store/database.hpp"
#include "store/records.hpp"

#include <map>
#include <unordered_map>

namespace mainspring::detail::store {

/// What the server shows a node's connections as.
std::string label_of(NodeId node);

/// A durable call that a node holds.
struct HeldCall {
  RowId id;
  NodeId node;
  int attempt;
  TimePoint due;
  std::string method;
  std::string arguments;
  /// How many of its attempts have thrown RetryAfter, and so have used up no retry.
  int postponed;
};

/// What a held call becomes, unless it has changed hands.
struct ReleasedCall {
  const HeldCall* call;
  int attempts_made;
  /// Its next attempt; or, if it has `failed` for good, when that was.
  TimePoint time;
  bool failed = false;
  std::string error{};
  bool is_postponed = false;
};

struct HistoryEntry {
  RowId job;
  /// Counts the job's runs.
  std::int64_t number;
  Store::PastRun run;
};

/// One application's rows, through one connection. Threads and errors are as for Connection.
class Tables {
 public:
  /// A job's encoded SharedJob, which is blank until a node has declared it.
  using States = std::unordered_map<RowId, std::string>;

  /// Creates or migrates the tables.
  Tables(std::unique_ptr<Connection> connection, const StoreOptions& options, NodeId self);

  static bool is_blank(std::string_view state) noexcept { return state.starts_with(' '); }

  void begin();
  void commit();

  /// Other nodes hear it at the commit.
  void notify(const Notification& notification);
  void listen();
  std::vector<Notification> wait_for_notifications(Duration timeout, const std::stop_token& stop);

  Membership read_membership();
  void join();
  /// False if this node is no member.
  bool renew();
  void remove(NodeId node);
  /// Removes a node and cuts its connections, unless it has just renewed its lease.
  bool evict(NodeId node);

  /// Adds those that are missing. One that another node is adding may be left out.
  std::unordered_map<std::string, RowId> insert_jobs(std::vector<std::string> names);
  States read_jobs(std::span<const RowId> ids);
  /// Leaves out those that another node has locked.
  States lock_jobs(std::span<const RowId> ids);
  void write_jobs(std::span<const RowId> ids, std::span<const std::string> states);
  /// The first by name that come after `name`.
  std::vector<std::pair<RowId, std::string>> list_jobs(std::string_view name, std::size_t limit);
  void erase_job(const std::string& name);
  /// With their histories.
  void erase_jobs(const std::vector<RowId>& ids);

  /// Each job's entries are next to each other, in order.
  void write_history(std::span<const HistoryEntry> entries);
  std::vector<Store::PastRun> read_history(std::string_view job, std::size_t limit);

  void add_calls(std::span<const std::string> methods, std::span<const std::string> arguments);
  /// The earliest first. Takes fewer if they are large.
  std::vector<HeldCall> claim_calls(std::string_view method, TimePoint now, std::size_t most);
  /// Without their arguments.
  std::vector<HeldCall> held_calls();
  void release_calls(std::span<const ReleasedCall> calls);
  void erase_calls(std::span<const RowId> ids);
  /// When the method's first waiting call is due, or `never`.
  TimePoint next_call(std::string_view method);
  std::map<std::string, TimePoint> next_calls();
  std::optional<std::string> last_failed_method();
  std::vector<Store::FailedCall> failed_calls(std::size_t limit);
  // These two return whether there was such a failed call.
  bool retry_call(RowId id);
  bool discard_call(RowId id);

 private:
  /// Does nothing for an empty column.
  std::vector<Row> run(const Query& query, std::initializer_list<Parameter> values = {});
  std::size_t read_format();
  void migrate();

  const std::unique_ptr<Connection> connection_;
  const StoreOptions& options_;
  const std::string_view application_;
  const std::string channel_;
  const NodeId self_;
};

}  // namespace mainspring::detail::store
