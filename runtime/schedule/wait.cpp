#include "schedule/wait.hpp"

#include "execute/this_thread.hpp"
#include "execute/work_tracker.hpp"

namespace mainspring::detail {

void wait_until(Clock& clock, const std::function<bool()>& done, Duration limit) {
  if (done()) return;
  const WorkTracker::Parked parked(done);
  for (Backoff backoff; !done(); backoff.pause()) {
    if (!this_thread.pool) clock.let_time_pass(limit);
  }
}

}  // namespace mainspring::detail
