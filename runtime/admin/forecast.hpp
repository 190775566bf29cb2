#pragma once

#include <mainspring/app.hpp>

namespace mainspring::detail::admin {

/// At most `count` slots of `status.trigger`: from `status.next_run`, or without one as a new job
/// would have them. They follow the job's calendar, `start_at` and `end_at`. Under a fixed delay
/// they assume runs of the job's mean length. A custom trigger is never asked.
std::vector<TimePoint> forecast(const App& app, const Job& job, const JobStatus& status,
                                std::size_t count);

}  // namespace mainspring::detail::admin
