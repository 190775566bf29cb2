#include <mainspring/postgres.hpp>

#include "store/database.hpp"
#include "store/postgres_address.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <boost/endian/conversion.hpp>

#include <array>
#include <format>
#include <unordered_map>

namespace mainspring {
namespace detail::store {
namespace {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;
template <class T>
using Allocated = std::unique_ptr<T, decltype(&PQfreemem)>;
using Deadline = std::chrono::steady_clock::time_point;

constexpr Oid bytea = 17, bigint = 20, bytea_array = 1001, bigint_array = 1016;
constexpr int binary = 1;

std::int64_t milliseconds(Duration duration) {
  return std::chrono::ceil<std::chrono::milliseconds>(duration).count();
}

/// A parameter in the binary protocol.
struct Encoded {
  Oid type;
  std::string bytes{};

  explicit Encoded(std::int64_t value) : type(bigint) { put(value); }
  explicit Encoded(std::string_view value) : type(bytea), bytes(value) {}
  explicit Encoded(std::span<const std::int64_t> column) : type(bigint_array) {
    begin_array(bigint, column.size());
    for (const std::int64_t value : column) {
      put(std::uint32_t{sizeof value});
      put(value);
    }
  }
  explicit Encoded(std::span<const std::string> column) : type(bytea_array) {
    begin_array(bytea, column.size());
    for (const std::string& value : column) {
      put(static_cast<std::uint32_t>(value.size()));
      bytes += value;
    }
  }

 private:
  void put(std::integral auto number) {
    boost::endian::native_to_big_inplace(number);
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  // One dimension, no nulls, and indexes from 1.
  void begin_array(Oid element, std::size_t size) {
    for (const Oid field : {1U, 0U, element, static_cast<Oid>(size), 1U}) put(field);
  }
};

std::vector<Row> rows_of(const PGresult* result) {
  std::vector<Row> rows(static_cast<std::size_t>(PQntuples(result)));
  int index = 0;
  for (Row& row : rows) {
    row.resize(static_cast<std::size_t>(PQnfields(result)));
    int column = 0;
    for (Cell& cell : row) {
      const char* value = PQgetvalue(result, index, column);
      const auto size = static_cast<std::size_t>(PQgetlength(result, index, column));
      if (PQftype(result, column++) == bigint && size != 0) {
        cell.number = boost::endian::load_big_s64(reinterpret_cast<const unsigned char*>(value));
      } else {
        cell.text.assign(value, size);
      }
    }
    ++index;
  }
  return rows;
}

/// Never blocks in libpq, because a connection can be half open for a long time.
class PostgresConnection final : public Connection {
 public:
  PostgresConnection(PostgresHandle handle, Duration timeout, Duration idle_limit)
      : handle_(std::move(handle)), timeout_(timeout) {
    PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
    check(PQsetnonblocking(handle_.get(), 1) == 0);
    // Each query has one good plan, by index. One made while a table was small must not be kept.
    execute(std::format(
        "SET statement_timeout = {}; SET idle_in_transaction_session_timeout = {}; "
        "SET default_transaction_isolation = 'read committed'; SET jit = off; "
        "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; "
        "SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off",
        milliseconds(timeout), milliseconds(idle_limit)));
  }
  ~PostgresConnection() override {
    if (interrupt_ >= 0) close(interrupt_);
  }

  std::vector<Row> run(const Query& query, std::initializer_list<Parameter> values) override {
    if (!query.postgres) return {};
    std::vector<Encoded> encoded;
    encoded.reserve(values.size());
    std::vector<Oid> types;
    std::vector<const char*> data;
    std::vector<int> sizes;
    for (const Parameter& parameter : values) {
      encoded.push_back(std::visit([](auto value) { return Encoded(value); }, parameter));
      types.push_back(encoded.back().type);
      data.push_back(encoded.back().bytes.data());
      sizes.push_back(static_cast<int>(encoded.back().bytes.size()));
    }
    const std::vector<int> formats(values.size(), binary);
    const auto count = static_cast<int>(values.size());
    const auto [entry, is_new] = names_.try_emplace(&query, std::to_string(names_.size()));
    const char* name = entry->second.c_str();
    if (is_new) await(PQsendPrepare(handle_.get(), name, query.postgres, count, types.data()));
    return rows_of(await(PQsendQueryPrepared(handle_.get(), name, count, data.data(), sizes.data(),
                                             formats.data(), binary))
                       .get());
  }

  void run_script(const Query& script) override { execute(script.postgres); }

  void listen(const std::string& channel) override {
    const Allocated<char> quoted(PQescapeIdentifier(handle_.get(), channel.data(), channel.size()),
                                 PQfreemem);
    check(quoted != nullptr);
    execute(std::string("LISTEN ") + quoted.get());
    interrupt_ = eventfd(0, EFD_CLOEXEC);
    if (interrupt_ < 0)
      throw Error(postgres_message("no file descriptor is left"), ErrorCode::store_away);
  }

  std::vector<std::string> wait_for_notifications(Duration timeout,
                                                  const std::stop_token& stop) override {
    const Deadline deadline = std::chrono::steady_clock::now() + timeout;
    const std::stop_callback wake(stop, [this] { eventfd_write(interrupt_, 1); });
    std::vector<std::string> notification;
    do {
      while (const Allocated<PGnotify> note{PQnotifies(handle_.get()), PQfreemem}) {
        std::size_t size = 0;
        const Allocated<unsigned char> bytes(
            PQunescapeBytea(reinterpret_cast<unsigned char*>(note->extra), &size), PQfreemem);
        if (bytes) notification.emplace_back(reinterpret_cast<char*>(bytes.get()), size);
      }
    } while (notification.empty() && !stop.stop_requested() &&
             receive(POLLIN, deadline, interrupt_));
    return notification;
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) throw Unreachable(postgres_message(PQerrorMessage(handle_.get())));
  }

  void execute(const std::string& script) { await(PQsendQuery(handle_.get(), script.c_str())); }

  /// Waits for `events` and reads what has come. False if the deadline came first.
  bool receive(short events, Deadline deadline, int interrupt = -1) {
    std::array<pollfd, 2> wanted{{{PQsocket(handle_.get()), events, 0}, {interrupt, POLLIN, 0}}};
    const std::int64_t left = milliseconds(deadline - std::chrono::steady_clock::now());
    if (poll(wanted.data(), wanted.size(), static_cast<int>(std::max<std::int64_t>(left, 0))) ==
        0) {
      return false;
    }
    check(PQconsumeInput(handle_.get()) == 1);
    return true;
  }

  /// The last result of what has been `sent`.
  Result await(int sent) {
    check(sent == 1);
    const Deadline deadline = std::chrono::steady_clock::now() + timeout_;
    for (Result last(nullptr, PQclear);;) {
      const int unsent = PQflush(handle_.get());
      check(unsent >= 0);
      if (unsent != 0 || PQisBusy(handle_.get()) != 0) {
        if (receive(unsent != 0 ? POLLIN | POLLOUT : POLLIN, deadline)) continue;
        throw Unreachable(postgres_message("no answer within " + format_duration(timeout_)));
      }
      Result next(PQgetResult(handle_.get()), PQclear);
      if (!next) return last;
      if (PQresultStatus(next.get()) == PGRES_FATAL_ERROR) {
        const char* cause = PQresultErrorField(next.get(), PG_DIAG_MESSAGE_PRIMARY);
        throw Error(postgres_message(cause ? cause : PQresultErrorMessage(next.get())),
                    ErrorCode::store_away);
      }
      last = std::move(next);
    }
  }

  const PostgresHandle handle_;
  const Duration timeout_;
  std::unordered_map<const Query*, std::string> names_;
  int interrupt_ = -1;
};

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(std::string_view url, const StoreOptions& options)
      : address_(parse_postgres_url(url)),
        idle_limit_(std::min(options.lease, options.timeout) / 2) {}

  [[nodiscard]] bool is_shared() const noexcept override { return true; }

  std::unique_ptr<Connection> connect(const std::string& label, Duration timeout) override {
    return std::make_unique<PostgresConnection>(log_in(address_, label, timeout), timeout,
                                                idle_limit_);
  }

 private:
  const PostgresAddress address_;
  /// How long a frozen node keeps its locks: not so long that those who wait for them give up.
  const Duration idle_limit_;
};

}  // namespace
}  // namespace detail::store

std::shared_ptr<Store> postgres(std::string_view url, StoreOptions options) {
  auto database = std::make_unique<detail::store::PostgresDatabase>(url, options);
  return detail::store::make_store(std::move(database), std::move(options));
}

}  // namespace mainspring
