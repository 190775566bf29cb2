#include "admin/forecast.hpp"

#include "admin/job_snapshot.hpp"
#include "app/host.hpp"

namespace mainspring::detail::admin {

std::vector<TimePoint> forecast(const App& app, const Job& job, const JobStatus& status,
                                std::size_t count) {
  const std::optional<TimePoint> first = status.next_run;
  const JobPolicy policy = Host(app).jobs().policy_of(job);
  const Timetable timetable(status.trigger, policy.options, policy.calendar.get(), {});
  const Duration now = app.clock().now().time_since_epoch();
  const auto runs = static_cast<Duration::rep>(status.counts.runs);
  const Duration run_time =
      runs == 0 || policy.options.hands_off ? Duration::zero() : status.total_run_time / runs;
  const bool is_delay = is<Trigger::FixedDelay>(status.trigger);
  // An overdue slot, or what may be a retry, says nothing of the slots after it.
  if (first && (status.overdue || status.last_result == RunResult::postponed ||
                (status.is_failing() && policy.options.retries != 0)))
    count = 1;

  std::vector<TimePoint> slots;
  Duration slot = first ? first->time_since_epoch() : timetable.next_run(timetable.first(now));
  while (slot != Slot::none && slots.size() < count) {
    slots.emplace_back(slot);
    if (slot - now > max_duration) break;  // A few more such steps would overflow.
    slot =
        is_delay ? timetable.after_run(slot + run_time) : timetable.next_run(timetable.after(slot));
  }
  return slots;
}

}  // namespace mainspring::detail::admin
