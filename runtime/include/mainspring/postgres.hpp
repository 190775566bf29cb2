#pragma once

#include <mainspring/store.hpp>

#include <memory>

namespace mainspring {

/// A store in PostgreSQL, shared by every node that uses the same database and application name:
/// `app.use(mainspring::postgres("postgresql://shop@db/shop"))`. Link `mainspring-postgres`.
///
/// `url` is a URL or a `key=value` string, as libpq reads them. Throws Error if it, or an option,
/// is bad. `App::use` throws Error if the server refuses the login or has a newer format; a server
/// that does not answer is waited for. No message holds the password.
std::shared_ptr<Store> postgres(std::string_view url, StoreOptions options = {});

}  // namespace mainspring
