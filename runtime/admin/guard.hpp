#pragma once

#include "admin/http.hpp"

namespace mainspring::detail::admin {

/// Throws HttpError if the request comes from another site's page: by its Origin, or by a Host that
/// such a site could have pointed at this machine.
void require_same_site(const Request& request, const std::vector<std::string>& hosts);

/// Throws HttpError.
void require_token(const Request& request, std::string_view token);

/// 128 bits from the system's random source, in hexadecimal. Throws Error.
std::string make_token();

}  // namespace mainspring::detail::admin
