#include "store/database.hpp"

#include <mainspring/postgres.hpp>
#include <mainspring/sqlite.hpp>

#include <libpq-fe.h>
#include <sqlite3.h>

#include <algorithm>
#include <filesystem>

namespace test {

Database::Database() {
  if (const char* url = std::getenv("MAINSPRING_POSTGRES_URL"); url && *url != 0) {
    static int count = 0;
    const std::string schema = "test" + std::to_string(++count);
    address = std::string(url) + "&options=-csearch_path%3D" + schema;
    sql("CREATE SCHEMA " + schema);
    return;
  }
  folder_ = std::filesystem::temp_directory_path() / "mainspring store é XXXXXX";
  REQUIRE(mkdtemp(folder_.data()) != nullptr);
  address = folder_ + "/jobs.db";
}

Database::~Database() {
  if (!folder_.empty()) std::filesystem::remove_all(folder_);
}

std::shared_ptr<mainspring::Store> Database::open(mainspring::StoreOptions options) const {
  if (std::getenv("MAINSPRING_NO_STORE")) return nullptr;
  return folder_.empty() ? mainspring::postgres(address, std::move(options))
                         : mainspring::sqlite(address, std::move(options));
}

std::string Database::sql(const std::string& statement) const {
  if (folder_.empty()) {
    const std::unique_ptr<PGconn, decltype(&PQfinish)> server(PQconnectdb(address.c_str()),
                                                              PQfinish);
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(
        PQexec(server.get(), statement.c_str()), PQclear);
    REQUIRE(std::string(PQerrorMessage(server.get())).empty());
    return PQntuples(result.get()) == 0 ? "" : PQgetvalue(result.get(), 0, 0);
  }
  sqlite3* handle = nullptr;
  sqlite3_open(address.c_str(), &handle);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> file(handle, sqlite3_close);
  sqlite3_busy_timeout(handle, 60'000);
  std::string value;
  const auto keep = [](void* kept, int, char** values, char**) {
    *static_cast<std::string*>(kept) = values[0];
    return 0;
  };
  REQUIRE(sqlite3_exec(handle, statement.c_str(), keep, &value, nullptr) == SQLITE_OK);
  return value;
}

Service::Service(const Database& database, mainspring::StoreOptions options,
                 std::shared_ptr<mainspring::Clock> clock)
    : store(database.open(std::move(options))), app(std::move(clock)) {
  app.on_error([this](const mainspring::Failure& f) { errors.add(f.source + ": " + f.message); });
  app.on_log([this](mainspring::LogLevel, std::string_view line) { log.add(std::string(line)); });
  if (store) app.use(store);
}

mainspring::Job Service::schedule(const std::string& name, mainspring::Trigger trigger,
                                  mainspring::JobOptions options) {
  return app.schedule(
      name, std::move(trigger), [this](const mainspring::Run& run) { runs.add(run); },
      std::move(options));
}

bool Service::has_run(std::size_t times) const {
  return eventually([&] { return runs.all().size() >= times; });
}

bool Service::has_logged(std::string_view text) const {
  return std::ranges::any_of(log.all(), [&](const auto& line) { return contains(line, text); });
}

}  // namespace test
