#pragma once

#include <mainspring/admin.hpp>

namespace mainspring::detail::admin {

/// `options` with the configuration's `[admin]` table laid over them, checked. Throws Error, which
/// never holds the token.
AdminOptions read_options(AdminOptions options, const Config& config);

}  // namespace mainspring::detail::admin
