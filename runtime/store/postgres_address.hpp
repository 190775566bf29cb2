#pragma once

#include <mainspring/time.hpp>

#include <libpq-fe.h>

#include <map>
#include <memory>

namespace mainspring::detail::store {

using PostgresHandle = std::unique_ptr<PGconn, decltype(&PQfinish)>;

/// libpq's message on one line.
std::string postgres_message(std::string_view text);

/// Where a server is, and how to log in, by libpq's keys. No error below holds the password.
using PostgresAddress = std::map<std::string, std::string>;
/// Throws Error.
PostgresAddress parse_postgres_url(std::string_view url);
/// Throws Unreachable if the server takes no connections, and Error if it refuses this one.
PostgresHandle log_in(PostgresAddress settings, const std::string& label, Duration timeout);

}  // namespace mainspring::detail::store
