#pragma once

#include <mainspring/time.hpp>

#include <optional>
#include <string>

namespace mainspring {

/// What becomes of slots that pass during a long run, a suspend or downtime.
enum class Misfire {
  once,  ///< One catch-up run stands for them all.
  skip,  ///< They are dropped, and the job waits for its next slot.
  all,   ///< Each gets its run, up to the latest `max_catch_up_runs`.
};

inline constexpr int max_catch_up_runs = 100;

/// Where a job's slots run when the App has a store.
enum class Scope {
  cluster,  ///< Once among all nodes.
  node,     ///< On every node, without the store.
};

/// Every option of `[[scheduled]]` but the name and the trigger.
struct JobOptions {
  /// The executor's name; empty for the App's default for jobs.
  std::string executor{};
  /// How many runs of the job may overlap.
  int max_concurrent = 1;
  Misfire misfire = Misfire::once;
  /// After this long a run is asked to stop, and reported.
  std::optional<Duration> timeout{};
  /// How many more attempts a failed run gets.
  int retries = 0;
  /// The wait before the first retry. It doubles for each further one.
  Duration backoff = std::chrono::seconds(1);
  /// Each run starts a random time, up to this long, after its slot.
  Duration jitter{};
  /// The name of a calendar whose excluded times have no slots.
  std::string calendar{};
  /// No slot lies before `start_at` or after `end_at`.
  std::optional<TimePoint> start_at{};
  std::optional<TimePoint> end_at{};
  /// One more run as soon as the job starts.
  bool run_at_start = false;
  Scope scope = Scope::cluster;
  /// As with `[[async]]`: the default executor is the async one, and a fixed delay or custom
  /// trigger goes on from each run's start.
  bool hands_off = false;

  friend bool operator==(const JobOptions&, const JobOptions&) = default;
};

/// Throws Error, naming the option, if one is out of range.
void validate(const JobOptions& options);

}  // namespace mainspring
