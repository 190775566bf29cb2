#pragma once

#include <mainspring/store.hpp>

#include <memory>

namespace mainspring {

/// A store in the SQLite file at `path`, for one process: `app.use(mainspring::sqlite("jobs.db"))`.
/// Link `mainspring-sqlite`.
///
/// Throws Error for bad options. `App::use` creates the file, and throws Error if it cannot be
/// opened, has a newer format, or is in use by another process of the same application.
std::shared_ptr<Store> sqlite(std::string path, StoreOptions options = {});

}  // namespace mainspring
