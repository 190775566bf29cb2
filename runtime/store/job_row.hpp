#pragma once

#include "store/records.hpp"

#include <span>

/// What becomes of a job's row, as functions of the row, the time and who is alive. No threads and
/// no database: the caller holds the row's lock.
namespace mainspring::detail::store {

/// What this node's program says of a job.
struct Declared {
  Declared(Trigger declared, JobPolicy how);

  Trigger trigger;
  JobPolicy policy;
  StoredSchedule schedule;
};

/// Who looks at a row, and when.
struct Viewpoint {
  NodeId self;
  const Membership& membership;
  TimePoint now;
  RowId row;
  const Declared& declared;
  /// The job is cancelled on this node.
  bool withdrawn;
  /// The tokens of the runs that this node knows it holds.
  std::span<const std::int64_t> held;

  [[nodiscard]] bool is_alive(NodeId node) const { return node == self || membership.has(node); }
};

/// How a run that this node held has ended.
struct Ending {
  enum class Kind { unstarted, cut_short, finished };

  Kind kind = Kind::unstarted;
  TimePoint started{}, finished{};
  Outcome outcome{};
};

/// Drives the JobMachine over a row, and adds what only a cluster needs: whose declaration is in
/// force, and which node holds a run. Changes reach the row in `save`.
class JobRow {
 public:
  /// Throws Error if the schedule in force cannot be read on this machine.
  JobRow(SharedJob& job, const Viewpoint& from);

  /// Whether `settle` would change anything.
  [[nodiscard]] bool is_unsettled() const;
  /// When `claim` next has something to do, or `never`.
  [[nodiscard]] TimePoint next_claim() const;
  /// What to ask this node's custom trigger, if the job waits for its answer.
  [[nodiscard]] std::optional<TriggerContext> question() const;
  [[nodiscard]] bool has_finished() const;
  void complete(JobStatus& status) const;

  /// Records what this node declares, puts the right schedule in force, and frees the runs of nodes
  /// that have gone. Returns whether it started over because the clock went back.
  bool settle();
  /// False if the run has been taken from this node.
  bool end(std::int64_t token, const Ending& ending);
  /// Takes the next run for this node, if one is due.
  std::optional<StoredRun> claim(const std::string& node_name);
  void reschedule(const Trigger& trigger);
  [[nodiscard]] JobMachine machine() { return {progress_, rules(), now(), effects}; }
  void save();

  std::vector<JobEffect> effects;
  /// The runs that have ended.
  std::vector<Store::PastRun> history;

 private:
  [[nodiscard]] JobRules rules() const noexcept;
  [[nodiscard]] Now now() const noexcept { return {from_.now.time_since_epoch()}; }
  [[nodiscard]] JobView view() const noexcept { return {progress_, rules(), now()}; }
  void load_schedule();
  void record_declaration();
  [[nodiscard]] bool declaration_is_right(const SharedJob::Declaration& declaration) const;
  [[nodiscard]] std::size_t declaration_in_force() const;
  [[nodiscard]] bool is_abandoned(const StoredRun& run) const;
  [[nodiscard]] bool clock_was_corrected() const noexcept {
    return progress_.planned - from_.now >= clock_correction;
  }

  SharedJob& job_;
  const Viewpoint from_;
  Trigger trigger_;
  JobOptions options_;
  JobProgress progress_;
};

}  // namespace mainspring::detail::store
