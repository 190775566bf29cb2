#include "store/tables.hpp"

#include "store/queries.hpp"
#include "store/schema.hpp"

#include <format>

namespace mainspring::detail::store {
namespace {

using Numbers = std::vector<std::int64_t>;

// A notification may have 8,000 bytes.
constexpr std::size_t jobs_per_notification = 350;
constexpr std::int64_t claimed_bytes = 16 << 20;

TimePoint time_in(const Cell& cell) { return TimePoint(Duration(cell.number)); }
std::int64_t number_of(TimePoint time) { return time.time_since_epoch().count(); }
std::int64_t limit_of(std::size_t count) {
  return static_cast<std::int64_t>(std::min<std::size_t>(count, INT32_MAX));
}

std::size_t checked_format(const std::vector<Row>& rows) {
  if (rows.empty()) throw Error("the table mainspring_format is empty", ErrorCode::other);
  const auto format = static_cast<std::size_t>(rows[0][0].number);
  if (format <= migrations.size()) return format;
  throw Error(std::format("the store has format {}, and this program knows formats up to {}: "
                          "upgrade Mainspring, or use another database",
                          format, migrations.size()),
              ErrorCode::other);
}

Tables::States states_in(std::vector<Row> rows) {
  Tables::States states(rows.size());
  for (Row& row : rows) states.emplace(row[0].number, std::move(row[1].text));
  return states;
}

// Format 1 has no column for that count, so it stands before a waiting call's last error.
constexpr std::string_view postponed_prefix = "times postponed: ";

int postponed_in(std::string_view error) {
  if (!error.starts_with(postponed_prefix)) return 0;
  error.remove_prefix(postponed_prefix.size());
  return to_number(take_while(error, is_digit), INT32_MAX / 2);
}

std::string error_text(const ReleasedCall& released) {
  const int postponed = released.call->postponed + (released.is_postponed ? 1 : 0);
  const std::string error = abridge(released.error, max_error_bytes);
  return postponed == 0 || released.failed
             ? error
             : std::format("{}{}; {}", postponed_prefix, postponed, error);
}

std::vector<HeldCall> calls_in(std::vector<Row> rows) {
  std::vector<HeldCall> calls;
  calls.reserve(rows.size());
  for (Row& row : rows) {
    calls.push_back({row[0].number, row[1].number, static_cast<int>(row[2].number), time_in(row[3]),
                     std::move(row[4].text), std::move(row[5].text), postponed_in(row[6].text)});
  }
  std::ranges::sort(calls, {}, [](const HeldCall& call) { return std::pair(call.due, call.id); });
  return calls;
}

}  // namespace

std::string label_of(NodeId node) { return std::format("mainspring-{}", node); }

Tables::Tables(std::unique_ptr<Connection> connection, const StoreOptions& options, NodeId self)
    : connection_(std::move(connection)),
      options_(options),
      application_(options.application),
      channel_("mainspring:" + options.application),
      self_(self) {
  const std::size_t format = read_format();  // First, so that a newer one is left untouched.
  run(sql::use_write_ahead_log);
  if (format != migrations.size()) migrate();
}

std::vector<Row> Tables::run(const Query& query, std::initializer_list<Parameter> values) {
  return rows_in(values) == 0 ? std::vector<Row>() : connection_->run(query, values);
}

std::size_t Tables::read_format() {
  return run(sql::find_tables).empty() ? 0 : checked_format(run(sql::read_format));
}

void Tables::migrate() {
  begin();
  run(sql::lock_format);
  for (std::size_t format = read_format(); format < migrations.size(); ++format) {
    connection_->run_script(migrations[format]);
    run(sql::write_format, {limit_of(format + 1)});
  }
  commit();
}

void Tables::begin() { run(sql::begin); }
void Tables::commit() { run(sql::commit); }

void Tables::notify(const Notification& notification) {
  std::vector<std::string> parts;
  std::span rest(notification.jobs);
  do {
    const auto part = rest.first(std::min(rest.size(), jobs_per_notification));
    parts.push_back(encode(
        Notification{self_, notification.nodes, {part.begin(), part.end()}, notification.method}));
    rest = rest.subspan(part.size());
  } while (!rest.empty());
  run(sql::notify, {std::string_view(channel_), parts});
}

void Tables::listen() { connection_->listen(channel_); }

std::vector<Notification> Tables::wait_for_notifications(Duration timeout,
                                                         const std::stop_token& stop) {
  std::vector<Notification> all;
  for (const std::string& text : connection_->wait_for_notifications(timeout, stop)) {
    if (Notification notification = decode<Notification>(text); notification.from != self_)
      all.push_back(std::move(notification));
  }
  return all;
}

Membership Tables::read_membership() {
  std::vector<Row> rows = run(sql::read_membership, {application_});
  checked_format(rows);  // A newer node may have migrated since.
  Membership membership{time_in(rows[0][1]), {}};
  for (Row& row : rows) {
    const NodeId id = row[2].number;
    if (id == 0) continue;
    membership.members.push_back(
        {id,
         {std::move(row[3].text), time_in(row[4]), time_in(row[5]), id == self_},
         time_in(row[6])});
  }
  return membership;
}

void Tables::join() {
  run(sql::join, {application_, self_, std::string_view(options_.node), options_.lease.count()});
}
bool Tables::renew() { return !run(sql::renew, {self_, options_.lease.count()}).empty(); }
void Tables::remove(NodeId node) { run(sql::leave, {node}); }

bool Tables::evict(NodeId node) {
  if (run(sql::evict, {node}).empty()) return false;
  // No timeout ends the transaction of a node that froze half-way through a message.
  run(sql::disconnect, {std::string_view(label_of(node))});
  return true;
}

std::unordered_map<std::string, RowId> Tables::insert_jobs(std::vector<std::string> names) {
  std::unordered_map<std::string, RowId> ids;
  const auto collect = [&](std::vector<Row> rows) {
    for (Row& row : rows) ids.emplace(std::move(row[1].text), row[0].number);
    std::erase_if(names, [&](const std::string& name) { return ids.contains(name); });
  };
  std::ranges::sort(names);  // Nodes that add the same names must not wait for each other in turn.
  collect(run(sql::find_jobs, {application_, names}));
  // A new row is as large as it will be, so that its page keeps room for updates.
  const std::string blank(usual_size, ' ');
  collect(run(sql::add_jobs, {application_, names, std::string_view(blank)}));
  collect(run(sql::find_jobs, {application_, names}));
  return ids;
}

Tables::States Tables::read_jobs(std::span<const RowId> ids) {
  return states_in(run(sql::read_jobs, {ids}));
}
Tables::States Tables::lock_jobs(std::span<const RowId> ids) {
  return states_in(run(sql::lock_jobs, {ids}));
}
void Tables::write_jobs(std::span<const RowId> ids, std::span<const std::string> states) {
  run(sql::write_jobs, {ids, states});
}

std::vector<std::pair<RowId, std::string>> Tables::list_jobs(std::string_view name,
                                                             std::size_t limit) {
  std::vector<std::pair<RowId, std::string>> jobs;
  for (Row& row : run(sql::list_jobs, {application_, name, limit_of(limit)})) {
    jobs.emplace_back(row[0].number, std::move(row[1].text));
  }
  return jobs;
}

void Tables::erase_job(const std::string& name) {
  for (const Row& row : run(sql::find_jobs, {application_, std::span(&name, 1)})) {
    erase_jobs({row[0].number});
  }
}

void Tables::erase_jobs(const std::vector<RowId>& ids) {
  if (ids.empty()) return;
  run(sql::erase_jobs, {ids});
  run(sql::erase_history, {ids});
  notify({.jobs = ids});
}

// Each job has a ring of places, so that nothing is ever left to delete.
void Tables::write_history(std::span<const HistoryEntry> entries) {
  const auto size = static_cast<std::size_t>(options_.history);
  Numbers jobs, places, numbers;
  std::vector<std::string> runs;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const HistoryEntry& entry = entries[i];
    if (i + size < entries.size() && entries[i + size].job == entry.job) continue;
    jobs.push_back(entry.job);
    places.push_back(entry.number % options_.history);
    numbers.push_back(entry.number);
    runs.push_back(encode(entry.run));
  }
  run(sql::write_history, {jobs, places, numbers, runs});
}

std::vector<Store::PastRun> Tables::read_history(std::string_view job, std::size_t limit) {
  const std::int64_t most = std::min<std::int64_t>(limit_of(limit), options_.history);
  std::vector<Store::PastRun> runs;
  for (const Row& row : run(sql::read_history, {application_, job, most})) {
    runs.push_back(decode<Store::PastRun>(row[0].text));
  }
  return runs;
}

void Tables::add_calls(std::span<const std::string> methods,
                       std::span<const std::string> arguments) {
  run(sql::add_calls, {application_, methods, arguments});
}

std::vector<HeldCall> Tables::claim_calls(std::string_view method, TimePoint now,
                                          std::size_t most) {
  Numbers ids;
  std::int64_t bytes = 0;
  for (const Row& row :
       run(sql::lock_due_calls, {application_, method, number_of(now), limit_of(most)})) {
    if (bytes < claimed_bytes) ids.push_back(row[0].number);
    bytes += row[1].number;
  }
  return calls_in(run(sql::claim_calls, {ids, self_}));
}

std::vector<HeldCall> Tables::held_calls() {
  return calls_in(run(sql::held_calls, {application_}));
}

void Tables::release_calls(std::span<const ReleasedCall> calls) {
  Numbers ids, nodes, attempts, made, due, failed;
  std::vector<std::string> errors;
  for (const ReleasedCall& released : calls) {
    ids.push_back(released.call->id);
    nodes.push_back(released.call->node);
    attempts.push_back(released.call->attempt);
    made.push_back(released.attempts_made);
    due.push_back(number_of(released.time));
    failed.push_back(released.failed ? due.back() : 0);
    errors.push_back(error_text(released));
  }
  run(sql::release_calls, {ids, nodes, attempts, made, due, failed, errors});
}

void Tables::erase_calls(std::span<const RowId> ids) { run(sql::erase_calls, {ids}); }

TimePoint Tables::next_call(std::string_view method) {
  const std::vector<Row> rows = run(sql::next_call, {application_, method});
  return rows.empty() ? never : time_in(rows[0][0]);
}

// From method to method, so that a long backlog costs nothing.
std::map<std::string, TimePoint> Tables::next_calls() {
  std::map<std::string, TimePoint> next;
  for (std::string_view last;;) {
    std::vector<Row> rows = run(sql::next_method, {application_, last});
    if (rows.empty()) return next;
    last = next.emplace(std::move(rows[0][0].text), time_in(rows[0][1])).first->first;
  }
}

std::optional<std::string> Tables::last_failed_method() {
  std::vector<Row> rows = run(sql::last_failed_method, {application_});
  return rows.empty() ? std::nullopt : std::optional(std::move(rows[0][0].text));
}

std::vector<Store::FailedCall> Tables::failed_calls(std::size_t limit) {
  std::vector<Store::FailedCall> calls;
  for (Row& row : run(sql::failed_calls, {application_, limit_of(limit)})) {
    calls.push_back({row[0].number, std::move(row[1].text), std::move(row[2].text), time_in(row[3]),
                     time_in(row[4]), static_cast<int>(row[5].number), std::move(row[6].text)});
  }
  return calls;
}

bool Tables::retry_call(RowId id) {
  const std::vector<Row> rows = run(sql::retry_call, {application_, id});
  if (!rows.empty()) notify({.method = rows[0][0].text});
  return !rows.empty();
}

bool Tables::discard_call(RowId id) { return !run(sql::discard_call, {application_, id}).empty(); }

}  // namespace mainspring::detail::store
