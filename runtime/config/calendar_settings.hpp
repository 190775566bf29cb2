#pragma once

#include <mainspring/calendar.hpp>
#include "config/setting.hpp"

#include <span>

namespace mainspring::detail {

/// Reads one `[calendars.NAME]`, whose placeholders are filled. Throws Error, with the place.
Calendar read_calendar(std::span<const Setting> settings);

}  // namespace mainspring::detail
