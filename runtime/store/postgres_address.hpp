#pragma once

#include <mainspring/time.hpp>

#include <libpq-fe.h>

#include <map>
#include <memory>

namespace mainspring::detail::store {

using PostgresHandle = std::unique_ptr<PGconn, decltype(&PQfinish)>;

/// libpq's message on one line.
std::string postgres_message(std::string_view text);

/// Where a PostgreSQL server is, and how to log in. No error of it holds the password.
class PostgresAddress {
 public:
  /// Throws Error.
  explicit PostgresAddress(std::string_view url);

  /// Throws Unreachable if the server takes no connections, and Error if it refuses this one.
  [[nodiscard]] PostgresHandle connect(const std::string& label, Duration timeout) const;

 private:
  std::map<std::string, std::string> settings_;
};

}  // namespace mainspring::detail::store
