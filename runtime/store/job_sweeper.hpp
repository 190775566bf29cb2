#pragma once

#include "store/schedule_cache.hpp"

namespace mainspring::detail::store {

/// Deletes the jobs that no node has had for `retention`. Nothing tells it of a job that was left
/// by a crash or a deploy, so it walks all rows now and then. For the dispatcher's thread.
class JobSweeper {
 public:
  JobSweeper(Node& node, const ScheduleCache& cache) noexcept : node_(node), cache_(cache) {}

  /// At most one transaction. Throws Error.
  void work();
  [[nodiscard]] TimePoint next_visit() const noexcept;

 private:
  void sweep(Tables& tables, const std::vector<RowId>& rows);

  Node& node_;
  const ScheduleCache& cache_;
  /// In uptime. Empty until the node has started.
  std::optional<Duration> next_page_;
  /// Where the walk has got to.
  std::string last_name_;
};

}  // namespace mainspring::detail::store
