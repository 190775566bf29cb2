#pragma once

#include <mainspring/clock.hpp>

namespace mainspring::detail {

/// Blocks until `done`, by polling. That suits rare waits such as a stop: the work that is waited
/// for pays nothing, and touches nothing after its last step.
///
/// A manual clock is moved, as far as the uptime `limit`, unless this thread is an App's own.
void wait_until(Clock& clock, const std::function<bool()>& done, Duration limit = Duration::max());

}  // namespace mainspring::detail
