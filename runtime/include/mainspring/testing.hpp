#pragma once

#include <mainspring/app.hpp>
#include <mainspring/manual_clock.hpp>

/// For tests of code that uses an App. Call these from the test's own thread.
namespace mainspring::testing {

using mainspring::ManualClock;

/// Blocks until no call or run is queued or going on. A manual clock moves as far as sleeping work
/// needs. Throws Error, naming the work, after `timeout` of real time.
void wait_until_idle(App& app, Duration timeout = std::chrono::seconds(30));

/// Runs the job once, whether or not the App has started, waits for it, and throws what it throws.
void run_job(App& app, std::string_view name);

}  // namespace mainspring::testing
