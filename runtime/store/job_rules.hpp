#pragma once

#include "schedule/job_table.hpp"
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

class JobView {
 public:
  /// Throws Error if the schedule in force cannot be read on this machine.
  JobView(const SharedJob& job, const Viewpoint& from);

  /// Whether `JobEditor::settle` would change anything.
  [[nodiscard]] bool is_unsettled() const;
  /// When `JobEditor::claim` next has something to do, or `never`.
  [[nodiscard]] TimePoint next_claim() const;
  /// What to ask this node's custom trigger, if the job waits for its answer.
  [[nodiscard]] std::optional<TriggerContext> question() const;
  void complete(JobStatus& status) const;

 protected:
  void load_schedule();
  [[nodiscard]] Timetable timetable() const noexcept;
  [[nodiscard]] Duration jitter() const noexcept;
  [[nodiscard]] bool is_custom() const noexcept;
  [[nodiscard]] bool declaration_is_right(const SharedJob::Declaration& declaration) const;
  [[nodiscard]] std::size_t declaration_in_force() const;
  [[nodiscard]] bool is_abandoned(const StoredRun& run) const;
  [[nodiscard]] bool clock_was_corrected() const noexcept;
  [[nodiscard]] int running() const;
  /// Runs that are going on, and attempts that wait: what `max_concurrent` limits.
  [[nodiscard]] int places_taken() const;
  [[nodiscard]] bool can_plan() const;
  /// The waiting run that is first to start, or null.
  [[nodiscard]] const StoredRun* next_waiting() const;
  [[nodiscard]] TimePoint next_slot_start() const;

  const Viewpoint& from_;
  Trigger trigger_;
  JobOptions options_;

 private:
  const SharedJob& job_;
};

/// How a run that this node held has ended.
struct Ending {
  enum class Kind { unstarted, cut_short, finished };

  Kind kind = Kind::unstarted;
  TimePoint started{}, finished{};
  RunResult result = RunResult::succeeded;
  std::string error{};
  bool late = false;
};

class JobEditor : public JobView {
 public:
  /// Runs that end are added to `history`.
  JobEditor(SharedJob& job, const Viewpoint& from, std::vector<Store::PastRun>& history)
      : JobView(job, from), job_(job), history_(history) {}

  /// Records what this node declares, puts the right schedule in force, and frees the runs of nodes
  /// that have gone. Returns whether it started over because the clock went back.
  bool settle();
  /// False if the run has been taken from this node.
  bool end(std::int64_t token, const Ending& ending);
  /// Takes the next run for this node, if one is due. Says in `skipped` which slots got none.
  std::optional<StoredRun> claim(const std::string& node_name, std::optional<JobEvent>& skipped);
  /// Takes the answer to `question`.
  void answer(std::optional<TimePoint> slot);

  void set_paused(bool paused);
  /// False if too many runs wait.
  bool run_now();
  void run_at_start();
  void reschedule(const Trigger& trigger);

 private:
  void record_declaration();
  void plan_first_slot();
  void apply_new_bounds();
  void plan_after_runs(TimePoint finished);
  void pass_slot(std::optional<JobEvent>& skipped);
  void record(const StoredRun& run, const Ending& ending);

  SharedJob& job_;
  std::vector<Store::PastRun>& history_;
};

}  // namespace mainspring::detail::store
