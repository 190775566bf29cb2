#pragma once

#include <mainspring/app.hpp>

namespace mainspring::detail::admin {

// Both follow the job's calendar, `start_at` and `end_at`, and give at most `count` slots. Under a
// fixed delay they assume runs of the job's mean length. A custom trigger is never asked.

/// The slots that the job has ahead of it.
std::vector<TimePoint> coming_slots(const App& app, const Job& job, const JobStatus& status,
                                    std::size_t count);

/// The slots that it would have if it were given `trigger` now.
std::vector<TimePoint> slots_under(const Trigger& trigger, const App& app, const Job& job,
                                   std::size_t count);

}  // namespace mainspring::detail::admin
