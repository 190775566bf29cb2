#pragma once

#include <mainspring/time.hpp>

#include <string>
#include <string_view>

namespace mainspring::detail {

/// "1 minute 30 seconds".
std::string describe_duration(Duration duration);

/// Each throws Error, naming `option`, for a value below its bound or over `max_duration`.
void require_positive(std::string_view option, Duration value);
void require_not_negative(std::string_view option, Duration value);

}  // namespace mainspring::detail
