#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mainspring {

/// Whether an App is doing its work, and if not, why. A value.
struct Health {
  enum class Level {
    up,
    degraded,  ///< Some jobs are failing, overdue or stuck.
    down,      ///< The App is not running, or its store is away.
  };

  struct Problem {
    Level level;
    /// A job's name, "app" or "store".
    std::string subject;
    std::string text;
  };

  static constexpr std::size_t max_problems = 100;

  /// The worst of its problems.
  Level level = Level::up;
  /// The first `max_problems` of `problem_count`.
  std::vector<Problem> problems;
  std::size_t problem_count = 0;

  void add(Problem problem);
};

std::string_view to_string(Health::Level level) noexcept;

}  // namespace mainspring
