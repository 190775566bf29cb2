#pragma once

#include <mainspring/job.hpp>
#include "app/host.hpp"

#include <boost/circular_buffer.hpp>

#include <array>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace mainspring::detail::admin {

/// One attempt at a job.
struct PastRun {
  TimePoint scheduled;
  TimePoint started;
  /// Empty while it runs.
  std::optional<Duration> duration{};
  /// Empty while it runs, until it times out.
  std::optional<RunResult> result{};
  int attempt = 1;
};

/// An error that a job has had, once or more.
struct PastError {
  std::string message;
  TimePoint latest;
  std::uint64_t count = 1;
};

/// A job's latest runs and its latest distinct errors. Both have the latest first.
struct History {
  static constexpr std::size_t max_runs = 120;
  static constexpr std::size_t max_errors = 10;
  static constexpr std::size_t max_error_bytes = 1000;

  void add_error(std::string_view message, TimePoint time);

  boost::circular_buffer_space_optimized<PastRun> runs{max_runs};
  std::vector<PastError> errors;
};

struct Histogram {
  /// The upper bounds of all buckets but the last.
  static constexpr auto bounds = std::to_array<std::chrono::milliseconds::rep>(
      {1, 5, 25, 100, 500, 1'000, 5'000, 15'000, 60'000, 300'000, 900'000, 3'600'000});

  void add(Duration value) noexcept;

  std::array<std::uint64_t, bounds.size() + 1> counts{};
  std::chrono::duration<double> sum{};
};

/// What all jobs have done, those that are gone too.
struct Totals {
  Histogram lateness, duration;
  std::uint64_t failures = 0;
  std::uint64_t timeouts = 0;
  /// By SkipReason.
  std::array<std::uint64_t, static_cast<std::size_t>(SkipReason::stopped) + 1> skipped{};
};

/// Keeps the totals of an App's job events, and the histories of up to `max_histories` jobs. Past
/// that, a job that fails or is looked at takes the place of one that has done neither for longest.
/// Safe from any thread. Once a history is full, a successful run allocates nothing.
class Recorder {
 public:
  static constexpr std::size_t max_histories = 2048;

  /// `exists` tells whether a job of that name is still there.
  explicit Recorder(std::function<bool(std::string_view)> exists) : exists_(std::move(exists)) {}

  void record(const JobEvent& event);
  /// The job's history, which is kept from now on if it was not.
  [[nodiscard]] History watch(const JobStatus& job);
  [[nodiscard]] Totals totals() const {
    const std::lock_guard lock(totals_mutex_);
    return totals_;
  }

 private:
  static constexpr std::size_t shard_count = 16;
  static constexpr std::size_t histories_per_shard = max_histories / shard_count;

  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  struct Entry {
    History history;
    /// The shard's `wants` when the job last failed or was looked at.
    std::uint64_t wanted = 0;
  };
  /// Histories are spread over these by name, which keeps each search for room short.
  struct alignas(cache_line) Shard {
    std::mutex mutex;
    std::unordered_map<std::string, Entry, NameHash, std::equal_to<>> entries;
    std::uint64_t wants = 0;
    TimePoint swept{};
  };

  Shard& shard_of(std::string_view name) noexcept;
  /// Null if it has none and there is no room.
  History* history_if_room(Shard& shard, const JobEvent& event);
  static History& wanted_history(Shard& shard, std::string_view name);

  const std::function<bool(std::string_view)> exists_;
  std::array<Shard, shard_count> shards_;
  mutable AdaptiveMutex totals_mutex_;
  Totals totals_;
};

}  // namespace mainspring::detail::admin
