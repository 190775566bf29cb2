#pragma once

#include <mainspring/store.hpp>
#include "app/host.hpp"
#include "store/codec.hpp"

#include <algorithm>

/// What the database holds, and what nodes tell each other. Times are by the database's clock.
namespace mainspring::detail::store {

/// Drawn at random by each process, and never 0.
using NodeId = std::int64_t;
/// The key of a job's or a call's row, which is never 0 and never used again.
using RowId = std::int64_t;

inline constexpr TimePoint never{Slot::none};

/// A Trigger, as far as it can be stored: a custom one is only its kind.
struct StoredTrigger {
  enum class Kind { none, once, fixed_rate, fixed_delay, cron, custom };

  Kind kind = Kind::none;
  Duration period{};
  Duration initial_delay{};
  std::string cron{};
  std::string zone{};
  Dialect dialect = Dialect::automatic;

  static StoredTrigger of(const Trigger& trigger);
  /// A custom one gives no slots. Throws Error if this machine does not know the zone.
  [[nodiscard]] Trigger load() const;
  friend bool operator==(const StoredTrigger&, const StoredTrigger&) = default;
};

/// All that decides when a job's slots are.
struct StoredSchedule {
  StoredTrigger trigger;
  std::optional<TimePoint> start_at, end_at;
  std::string calendar;

  friend bool operator==(const StoredSchedule&, const StoredSchedule&) = default;
};

/// A run that waits for a node, or that one holds.
struct StoredRun {
  Attempt attempt;
  /// The rest is set while a node holds it.
  NodeId node = 0;
  std::string node_name{};
  TimePoint claimed{};
  std::int64_t token = 0;
};

/// A job's row, as format 1 has it. JobRow reads most of it as a JobProgress.
struct SharedJob {
  struct Declaration {
    StoredSchedule schedule;
    std::vector<NodeId> nodes;
  };

  /// What programs have declared, in the order in which it first appeared.
  std::vector<Declaration> declarations;
  /// Which of them is in force.
  std::size_t current = 0;
  /// An operator's trigger, in place of the declared one.
  std::optional<StoredTrigger> rescheduled;
  bool paused = false;
  /// When it was first found that no node has the job.
  std::optional<TimePoint> orphaned;

  TimePoint slot = never;
  bool awaits_runs = false;
  TimePoint planned{};
  TimePoint origin{};
  std::optional<RunTimes> last_slot;
  std::vector<StoredRun> runs;
  /// The latest fencing token.
  std::int64_t token = 0;

  /// How many runs have gone into the history.
  std::int64_t recorded = 0;
  std::optional<RunTimes> last_run;
  RunResult last_result = RunResult::succeeded;
  std::optional<TimePoint> last_success;
  std::string last_error;
  JobStatus::Counts counts;
  Duration total_run_time{};
};

/// The nodes that had a lease at one moment.
struct Membership {
  struct Member {
    NodeId id;
    Store::Node node;
    TimePoint expires;
  };

  TimePoint now{};
  std::vector<Member> members;

  [[nodiscard]] bool has(NodeId id) const {
    return std::ranges::contains(members, id, &Member::id);
  }
};

/// What a node has changed. It is only a hint to look: the rows decide.
struct Notification {
  NodeId from = 0;
  bool nodes = false;
  std::vector<RowId> jobs{};
  /// A method that has new calls waiting.
  std::optional<std::string> method{};
};

inline constexpr const char* cut_short_error = "cut short: its node ended or lost its lease";

/// How much of an error's message is stored.
inline constexpr std::size_t max_error_bytes = 2000;

auto fields(Of<RunTimes> auto& r, Stored) { return std::tie(r.scheduled, r.started, r.finished); }
auto fields(Of<JobStatus::Counts> auto& r, Stored) {
  return std::tie(r.runs, r.failures, r.timeouts, r.skipped, r.late);
}
auto fields(Of<Store::PastRun> auto& r, Stored) {
  return std::tie(r.times, r.attempt, r.fencing_token, r.result, r.node, r.error);
}
auto fields(Of<StoredTrigger> auto& r, Stored) {
  return std::tie(r.kind, r.period, r.initial_delay, r.cron, r.zone, r.dialect);
}
auto fields(Of<StoredSchedule> auto& r, Stored) {
  return std::tie(r.trigger, r.start_at, r.end_at, r.calendar);
}
auto fields(Of<Attempt> auto& r, Stored) {
  return std::tie(r.slot, r.due, r.number, r.failures, r.missed, r.requested);
}
auto fields(Of<StoredRun> auto& r, Stored) {
  return std::tie(r.attempt, r.node, r.node_name, r.claimed, r.token);
}
auto fields(Of<SharedJob::Declaration> auto& r, Stored) { return std::tie(r.schedule, r.nodes); }
auto fields(Of<SharedJob> auto& r, Stored) {
  return std::tie(r.declarations, r.current, r.rescheduled, r.paused, r.slot, r.awaits_runs,
                  r.planned, r.origin, r.last_slot, r.token, r.runs, r.recorded, r.last_run,
                  r.last_result, r.last_success, r.counts, r.total_run_time, r.last_error,
                  r.orphaned);
}
auto fields(Of<Notification> auto& r, Stored) {
  return std::tie(r.from, r.nodes, r.jobs, r.method);
}

}  // namespace mainspring::detail::store
