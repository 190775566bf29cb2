#include "admin/job_snapshot.hpp"

#include "app/host.hpp"

namespace mainspring::detail::admin {
namespace {

bool contains_word(std::string_view text, std::string_view part) {
  return part.empty() || !std::ranges::search(text, part, {}, to_lower, to_lower).empty();
}

}  // namespace

Condition condition_of(const JobStatus& status) noexcept {
  if (status.stuck) return Condition::stuck;
  if (status.overdue) return Condition::overdue;
  if (status.is_failing()) return Condition::failing;
  if (status.state == JobState::paused) return Condition::paused;
  if (status.state == JobState::running) return Condition::running;
  return status.state == JobState::scheduled ? Condition::scheduled : Condition::finished;
}

std::string_view to_string(Condition condition) noexcept {
  return condition_names[static_cast<std::size_t>(condition)];
}

JobSnapshot::JobSnapshot(const App& app) : app_(app) {
  const std::vector<Job> jobs = app.jobs();
  names_.reserve(jobs.size());
  conditions_.reserve(jobs.size());
  for (const Job& job : jobs) {
    JobStatus status = job.status();
    conditions_.push_back(condition_of(status));
    names_.push_back(std::move(status.name));
    ++counts_[static_cast<std::size_t>(conditions_.back())];
  }
}

JobPage JobSnapshot::find(const JobQuery& query) const {
  std::vector<std::pair<Condition, std::string_view>> matches;
  matches.reserve(names_.size());
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (!query.conditions[static_cast<std::size_t>(conditions_[i])]) continue;
    const std::string& name = names_[i];
    if (!contains_word(name, query.search)) continue;
    // Healthy jobs share one rank, so that a row stays in its place when it runs or is paused.
    matches.emplace_back(std::min(conditions_[i], Condition::running), name);
  }

  // Only the page is sorted, so any page takes linear time.
  const auto at = [&](std::size_t index) {
    return matches.begin() + static_cast<std::ptrdiff_t>(std::min(index, matches.size()));
  };
  const auto first = at(query.offset), last = at(query.offset + query.limit);
  if (first != matches.begin()) std::ranges::nth_element(matches, first);
  std::ranges::partial_sort(first, last, matches.end());

  JobPage page{matches.size(), {}};
  for (auto match = first; match != last; ++match) {
    if (auto job = app_.find_job(match->second)) page.jobs.push_back(*std::move(job));
  }
  return page;
}

}  // namespace mainspring::detail::admin
