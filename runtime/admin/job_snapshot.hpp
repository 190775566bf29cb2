#pragma once

#include <mainspring/app.hpp>

#include <array>
#include <bitset>

namespace mainspring::detail::admin {

/// The one word that an operator most needs to hear of a job. The worst come first.
enum class Condition { stuck, overdue, failing, running, scheduled, paused, finished };

inline constexpr auto condition_names = std::to_array<std::string_view>(
    {"stuck", "overdue", "failing", "running", "scheduled", "paused", "finished"});

Condition condition_of(const JobStatus& status) noexcept;
std::string_view to_string(Condition condition) noexcept;

struct JobQuery {
  /// Part of the name, in any letter case.
  std::string search;
  /// By Condition.
  std::bitset<condition_names.size()> conditions = ~0ULL;
  std::size_t offset = 0;
  std::size_t limit = 100;
};

struct JobPage {
  /// How many jobs match, on all pages.
  std::size_t total = 0;
  /// Without those that have gone since.
  std::vector<Job> jobs;
};

/// The condition of every job at one moment. Immutable. It holds names, because a handle would keep
/// a finished job in the App.
class JobSnapshot {
 public:
  explicit JobSnapshot(const App& app);

  /// Stuck, overdue and failing jobs come first, and then the rest, each by name.
  [[nodiscard]] JobPage find(const JobQuery& query) const;
  /// In the App's order, in which jobs that were added at the start come first.
  [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }
  /// By Condition.
  [[nodiscard]] const auto& counts() const noexcept { return counts_; }

 private:
  const App& app_;
  std::vector<std::string> names_;
  std::vector<Condition> conditions_;
  std::array<std::size_t, condition_names.size()> counts_{};
};

}  // namespace mainspring::detail::admin
