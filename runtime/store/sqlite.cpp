#include <mainspring/sqlite.hpp>

#include "store/database.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <mutex>
#include <system_error>
#include <unordered_map>

namespace mainspring {
namespace detail::store {
namespace {

using Handle = std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)>;
using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

Error error_in(const std::string& path, const std::string& cause,
               ErrorCode code = ErrorCode::store_away) {
  return Error("SQLite store '" + path + "': " + cause, code);
}

int bind(sqlite3_stmt* statement, int place, std::int64_t value, std::size_t /*row*/) {
  return sqlite3_bind_int64(statement, place, value);
}
int bind(sqlite3_stmt* statement, int place, std::string_view value, std::size_t /*row*/) {
  return sqlite3_bind_text64(statement, place, value.empty() ? "" : value.data(), value.size(),
                             SQLITE_STATIC, SQLITE_UTF8);
}
template <class T>
int bind(sqlite3_stmt* statement, int place, std::span<const T> column, std::size_t row) {
  return store::bind(statement, place, column[row], row);
}

Row read_row(sqlite3_stmt* statement) {
  Row row(static_cast<std::size_t>(sqlite3_column_count(statement)));
  int column = 0;
  for (Cell& cell : row) {
    if (sqlite3_column_type(statement, column) == SQLITE_INTEGER) {
      cell.number = sqlite3_column_int64(statement, column);
    } else if (const unsigned char* text = sqlite3_column_text(statement, column)) {
      cell.text.assign(reinterpret_cast<const char*>(text),
                       static_cast<std::size_t>(sqlite3_column_bytes(statement, column)));
    }
    ++column;
  }
  return row;
}

class SqliteConnection final : public Connection {
 public:
  SqliteConnection(std::string path, Duration timeout, std::function<TimePoint()> now)
      : path_(std::move(path)), timeout_(timeout), now_(std::move(now)) {
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    const int result = sqlite3_open_v2(path_.c_str(), std::out_ptr(handle_), flags, nullptr);
    check(result);
    const auto busy = std::chrono::ceil<std::chrono::milliseconds>(timeout);
    check(sqlite3_busy_timeout(handle_.get(), static_cast<int>(busy.count())));
    const auto read_clock = [](sqlite3_context* context, int, sqlite3_value**) {
      const TimePoint time = static_cast<SqliteConnection*>(sqlite3_user_data(context))->now_();
      sqlite3_result_int64(context, time.time_since_epoch().count());
    };
    check(sqlite3_create_function(handle_.get(), "mainspring_now", 0, SQLITE_UTF8, this, read_clock,
                                  nullptr, nullptr));
    run_script({"PRAGMA synchronous = FULL; PRAGMA cache_size = -32768"});
  }

  /// Absolute, with links followed. Empty if it is only in memory.
  [[nodiscard]] std::string file() const { return sqlite3_db_filename(handle_.get(), "main"); }

  std::vector<Row> run(const Query& query, std::initializer_list<Parameter> values) override {
    std::vector<Row> rows;
    if (!query.sqlite) return rows;
    sqlite3_stmt* statement = prepared(query);
    // To SQLite "$2" is a name, which it numbers by where it first appears.
    std::vector<int> places;
    for (std::size_t i = 1; i <= values.size(); ++i) {
      places.push_back(sqlite3_bind_parameter_index(statement, ('$' + std::to_string(i)).c_str()));
    }
    for (std::size_t row = 0; row < rows_in(values); ++row) {
      auto place = places.begin();
      for (const Parameter& parameter : values) {
        check(std::visit([&](auto value) { return store::bind(statement, *place++, value, row); },
                         parameter));
      }
      while (step(statement)) rows.push_back(read_row(statement));
      check(sqlite3_reset(statement));
    }
    return rows;
  }

  void run_script(const Query& script) override {
    check(sqlite3_exec(handle_.get(), script.sqlite, nullptr, nullptr, nullptr));
  }

 private:
  void check(int result) const {
    if (result != SQLITE_OK) throw error_in(path_, sqlite3_errmsg(handle_.get()));
  }

  sqlite3_stmt* prepared(const Query& query) {
    Statement& statement = statements_.try_emplace(&query, nullptr, sqlite3_finalize).first->second;
    if (!statement)
      check(sqlite3_prepare_v2(handle_.get(), query.sqlite, -1, std::out_ptr(statement), nullptr));
    return statement.get();
  }

  bool step(sqlite3_stmt* statement) const {
    const auto give_up = std::chrono::steady_clock::now() + timeout_;
    int result = sqlite3_step(statement);
    // A change of the journal mode does not wait for a lock by itself.
    while (result == SQLITE_BUSY && std::chrono::steady_clock::now() < give_up) {
      sqlite3_sleep(5);
      result = sqlite3_step(statement);
    }
    if (result != SQLITE_ROW && result != SQLITE_DONE) check(result);
    return result == SQLITE_ROW;
  }

  const std::string path_;
  const Duration timeout_;
  const std::function<TimePoint()> now_;
  Handle handle_{nullptr, sqlite3_close_v2};
  std::unordered_map<const Query*, Statement> statements_;
};

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(std::string path, std::string application)
      : path_(std::move(path)), application_(std::move(application)) {}
  ~SqliteDatabase() override { vacate(); }

  [[nodiscard]] bool is_shared() const noexcept override { return false; }

  std::unique_ptr<Connection> connect(const std::string& /*label*/, Duration timeout) override {
    const std::lock_guard lock(mutex_);
    auto connection = std::make_unique<SqliteConnection>(path_, timeout, [this] { return now(); });
    if (connection->file().empty())
      throw error_in(path_, "it needs the path of a file", ErrorCode::bad_value);
    path_ = connection->file();  // The process may change its folder before it connects again.
    return connection;
  }

  // The system lifts the lock when the process ends, however it ends.
  void occupy(Clock& clock) override {
    const std::lock_guard lock(mutex_);
    const std::string name = path_ + "-" + application_ + ".lock";
    lock_file_ = open(name.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0644);
    if (lock_file_ < 0 || flock(lock_file_, LOCK_EX | LOCK_NB) != 0) {
      const std::error_code error(errno, std::generic_category());
      throw error_in(path_, error == std::errc::operation_would_block
                                ? "another App of the application '" + application_ +
                                      "' is using it; stop that one first, or share jobs through "
                                      "mainspring::postgres"
                                : "cannot lock '" + name + "': " + error.message());
    }
    clock_ = &clock;
  }

  void vacate() noexcept override {
    const std::lock_guard lock(mutex_);
    if (lock_file_ >= 0) close(std::exchange(lock_file_, -1));
    clock_ = nullptr;
  }

 private:
  TimePoint now() {
    const std::lock_guard lock(mutex_);
    return clock_ ? clock_->now() : TimePoint(std::chrono::system_clock::now());
  }

  std::mutex mutex_;
  std::string path_;
  const std::string application_;
  Clock* clock_ = nullptr;
  int lock_file_ = -1;
};

}  // namespace
}  // namespace detail::store

std::shared_ptr<Store> sqlite(std::string path, StoreOptions options) {
  auto database =
      std::make_unique<detail::store::SqliteDatabase>(std::move(path), options.application);
  return detail::store::make_store(std::move(database), std::move(options));
}

}  // namespace mainspring
