#include "execute/work_tracker.hpp"

#include "execute/route.hpp"

namespace mainspring::detail {

std::shared_ptr<void> WorkTracker::park(std::function<bool()> released) {
  if (!this_thread.route) return nullptr;
  return this_thread.route->tracker().parked.add(std::move(released));
}

void WorkTracker::throw_forked() {
  throw Error(
      "this App cannot be used after fork(), because its threads stayed in the parent: fork before "
      "it starts or makes a call, or make a new App in the child");
}

}  // namespace mainspring::detail
