#pragma once

#include "store/node.hpp"
#include "store/waitlist.hpp"

namespace mainspring::detail::store {

/// A job as this node has it. Immutable.
struct LocalJob {
  Job job;
  Declared declared;
  std::shared_ptr<Lane> lane;
};

/// This node's copy of a job's row, and what it has to tell the row.
///
/// The cache's lock guards it. `row` to `ended` also change only under the lock of the node's
/// session, so they can be read under that.
struct JobEntry : std::enable_shared_from_this<JobEntry> {
  using Queue = std::set<std::pair<TimePoint, JobEntry*>>;

  struct Ended {
    std::int64_t token;
    Ending ending;
    /// By a transaction whose commit may have gone through unanswered.
    bool was_accepted = false;
  };
  /// A custom trigger's, for the row as it was when `planned` and `recorded` had these values.
  struct Answer {
    std::optional<TimePoint> slot;
    TimePoint planned;
    std::int64_t recorded;
  };

  explicit JobEntry(std::string job) : name(std::move(job)) {}

  const std::string name;
  std::atomic<bool> paused{false};

  RowId row = 0;
  SharedJob state;
  std::vector<std::int64_t> held;
  std::vector<Ended> ended;

  std::shared_ptr<const LocalJob> local;
  bool withdrawn = false, wants_start_run = false, is_seen = false, has_finished = false;
  /// What the scheduler has been told of that.
  bool was_finished = false;
  std::optional<Answer> answer;
  TriggerBackoff trigger_backoff;
  TimePoint not_before{};
  Queue* queue = nullptr;
  Queue::iterator queue_position;
  Waitlist<JobEntry>::Position position;
};

/// One job's part in a transaction.
struct Visit {
  enum class Purpose { read, update, claim };

  std::shared_ptr<JobEntry> entry;
  Purpose purpose;
  std::shared_ptr<const LocalJob> local;
  bool withdrawn;
  bool wants_start_run;
  std::optional<JobEntry::Answer> answer;

  // What came of it.

  /// 0 if there is none.
  RowId row;
  std::optional<SharedJob> state{};
  /// The row was locked, and has been told all that the entry had for it.
  bool was_updated = false;
  bool has_changed = false;
  std::optional<StoredRun> claimed{};
  std::vector<JobEffect> effects{};
  /// Set if that has changed.
  std::optional<bool> has_finished{};
  /// Why the row cannot be used.
  std::string fault{};
};

/// What a custom trigger is to be asked.
struct Question {
  std::shared_ptr<JobEntry> entry;
  std::shared_ptr<const LocalJob> local;
  TriggerContext context;
  JobEntry::Answer answer;
};

/// Which of this node's jobs need a visit to their rows, and when. Thread-safe.
///
/// Because each node keeps its own jobs in order here, it asks the database for rows by their keys:
/// it never meets a job that it does not know, and the number of stored jobs costs nothing. A copy
/// that is out of date only causes a needless visit, or waits for the notification of the change.
class ScheduleCache {
 public:
  explicit ScheduleCache(Node& node) noexcept : node_(node) {}

  // The scheduler tells of these outside its lock, so they can come in any order.

  void declare(std::shared_ptr<const LocalJob> local);
  void withdraw(const std::string& name);

  /// Other nodes have changed these rows; or, without any, maybe all.
  void invalidate(const std::optional<Notification>& notification);
  void complete(JobStatus& status) const;
  void check(Health& health) const;
  [[nodiscard]] bool has(std::string_view name) const;
  /// Whether every job's row has been read.
  [[nodiscard]] bool has_seen_all() const;
  [[nodiscard]] bool holds_runs() const;
  void clear() noexcept;

  // For the dispatcher's thread.

  [[nodiscard]] std::vector<Question> questions();
  void answer(const Question& question, bool succeeded);
  [[nodiscard]] TimePoint next_visit();

  // Under the lock of the node's session.

  void note_end(JobEntry& entry, JobEntry::Ended ended);
  /// The visits that are due. They stay due until they are merged.
  [[nodiscard]] std::vector<Visit> plan();
  [[nodiscard]] std::optional<Visit> plan(const std::string& name) const;
  /// After the commit. Returns the faults that are new.
  std::vector<std::string> merge(std::span<Visit> visits);

 private:
  [[nodiscard]] static Visit visit_of(JobEntry& entry, Visit::Purpose purpose);
  [[nodiscard]] Viewpoint viewpoint(const JobEntry& entry, TimePoint now) const noexcept;

  void follow_cluster(TimePoint now);
  void plan_claims(std::vector<Visit>& visits, TimePoint now);
  std::size_t plan_claims(std::vector<Visit>& visits, const JobEntry::Queue& queue, TimePoint now,
                          std::size_t most);
  void plan_readings(std::vector<Visit>& visits, TimePoint now);
  void invalidate(RowId row, TimePoint changed);
  void unqueue(JobEntry& entry);
  void requeue(JobEntry& entry, TimePoint now);
  void merge(Visit& visit, TimePoint now);
  void set_row(JobEntry& entry, RowId row);

  Node& node_;

  mutable std::mutex mutex_;
  std::unordered_map<std::string_view, std::shared_ptr<JobEntry>> by_name_;
  std::unordered_map<RowId, JobEntry*> by_row_;
  std::size_t unseen_ = 0, held_ = 0;
  std::map<std::string, std::string> faults_;

  /// What the queues were worked out from.
  std::shared_ptr<const Membership> membership_ = std::make_shared<Membership>();
  TimePoint latest_time_{};

  /// An entry is in at most one of these. Only claims need room in a lane.
  JobEntry::Queue updates_, questions_;
  Waitlist<JobEntry> claims_;
  std::size_t last_claims_ = 0;

  /// Rows to read again, in the order in which they were invalidated.
  std::deque<RowId> stale_rows_;
  /// The same, each with the time of its latest notification.
  std::unordered_map<RowId, TimePoint> changed_at_;
  TimePoint next_reading_{};
};

}  // namespace mainspring::detail::store
