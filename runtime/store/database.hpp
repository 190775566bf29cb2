#pragma once

#include <mainspring/clock.hpp>
#include <mainspring/store.hpp>

#include <span>
#include <variant>

namespace mainspring::detail::store {

/// One statement in each dialect. Null where there is nothing to do.
struct Query {
  const char* sqlite;
  const char* postgres = sqlite;
};

/// A value, or a column of values. PostgreSQL takes a column as an array, and SQLite runs the
/// statement once for each row. Text is any bytes.
using Parameter = std::variant<std::int64_t, std::string_view, std::span<const std::int64_t>,
                               std::span<const std::string>>;

/// The length of the columns among `values`, or 1 if there are none.
inline std::size_t rows_in(std::initializer_list<Parameter> values) noexcept {
  for (const Parameter& value : values) {
    if (const auto* ids = std::get_if<std::span<const std::int64_t>>(&value)) return ids->size();
    if (const auto* texts = std::get_if<std::span<const std::string>>(&value)) return texts->size();
  }
  return 1;
}

/// NULL leaves both members empty.
struct Cell {
  std::int64_t number = 0;
  std::string text;
};
using Row = std::vector<Cell>;

/// The database does not answer, as opposed to refusing.
class Unreachable : public Error {
 public:
  explicit Unreachable(const std::string& message) : Error(message, ErrorCode::store_away) {}
};

/// For one thread at a time. A member that throws Error leaves it fit only to be destroyed, which
/// rolls back.
class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  virtual ~Connection() = default;

  /// `query` must have static storage: it is prepared once.
  virtual std::vector<Row> run(const Query& query, std::initializer_list<Parameter> values) = 0;
  /// Several statements, without parameters.
  virtual void run_script(const Query& script) = 0;

  /// For a shared database. Subscribes to what `notify` sends on `channel`.
  virtual void listen(const std::string& /*channel*/) {}
  /// For a shared database. Returns as soon as there is any.
  virtual std::vector<std::string> wait_for_notifications(Duration /*timeout*/,
                                                          const std::stop_token& /*stop*/) {
    return {};
  }
};

/// All that differs between the stores, apart from the text of their queries. Thread-safe.
class Database {
 public:
  Database() = default;
  Database(const Database&) = delete;
  virtual ~Database() = default;

  /// Whether other nodes can use it at the same time, so that leases must be renewed.
  [[nodiscard]] virtual bool is_shared() const noexcept = 0;
  /// `label` is what the server shows the connection as. No answer is awaited beyond `timeout`.
  [[nodiscard]] virtual std::unique_ptr<Connection> connect(const std::string& label,
                                                            Duration timeout) = 0;

  /// For a database that is not shared, after the first `connect`: makes this process its only
  /// user until `vacate`, and `clock` its clock. Throws Error if there is another.
  virtual void occupy(Clock& /*clock*/) {}
  virtual void vacate() noexcept {}
};

/// Throws Error for bad options.
std::shared_ptr<Store> make_store(std::unique_ptr<Database> database, StoreOptions options);

}  // namespace mainspring::detail::store
