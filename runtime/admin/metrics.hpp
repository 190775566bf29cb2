#pragma once

#include "admin/job_snapshot.hpp"
#include "admin/recorder.hpp"

#include <map>

namespace mainspring::detail::admin {

/// Writes an App's figures in Prometheus's text format. Safe from any thread.
///
/// Only `max_jobs` jobs get series of their own. A job keeps its place while it exists and for an
/// hour after, so that jobs which come and go cannot flood Prometheus with names.
class Metrics {
 public:
  explicit Metrics(std::size_t max_jobs) : max_jobs_(max_jobs) {}

  std::string render(const App& app, const JobSnapshot& snapshot, const Totals& totals,
                     const Health& health);

 private:
  struct Place {
    std::string job;
    /// In uptime.
    Duration seen;
  };

  /// The jobs that have series of their own, by label.
  std::map<std::string, JobStatus> choose_jobs(const App& app, const JobSnapshot& snapshot);

  const std::size_t max_jobs_;
  std::mutex mutex_;
  /// By label.
  std::map<std::string, Place> places_;
};

}  // namespace mainspring::detail::admin
