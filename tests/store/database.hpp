#pragma once

#include <mainspring/store.hpp>
#include "support/rig.hpp"

namespace test {

/// An empty store, which Apps can use one after another: in the server at MAINSPRING_POSTGRES_URL
/// if that is set, and else in a SQLite file.
class Database {
 public:
  Database();
  Database(const Database&) = delete;
  ~Database();

  /// Null if MAINSPRING_NO_STORE is set, so that jobs stay in memory.
  [[nodiscard]] std::shared_ptr<mainspring::Store> open(
      mainspring::StoreOptions options = {}) const;
  /// Runs a statement as an operator would, and returns the first value of its result.
  std::string sql(const std::string& statement) const;  // NOLINT(modernize-use-nodiscard)

  /// A URL or a path.
  std::string address;

 private:
  std::string folder_;
};

/// An App with a store, and all that it reports.
struct Service {
  explicit Service(const Database& database, mainspring::StoreOptions options = {},
                   std::shared_ptr<mainspring::Clock> clock = mainspring::system_clock());

  /// A job that notes its runs.
  mainspring::Job schedule(const std::string& name, mainspring::Trigger trigger,
                           mainspring::JobOptions options = {});
  [[nodiscard]] bool has_run(std::size_t times) const;
  [[nodiscard]] bool has_logged(std::string_view text) const;

  Record<std::string> errors, log, parcels;
  Record<mainspring::Run> runs;
  std::shared_ptr<mainspring::Store> store;
  mainspring::App app;
};

inline bool has_recorded(const mainspring::Job& job, std::uint64_t runs) {
  return eventually([&] { return job.status().counts.runs >= runs; });
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Returns when the run is asked to stop.
inline void until_stopped(const std::stop_token& stop) {
  mainspring::system_clock()->sleep_for(1h, stop);
}

}  // namespace test
