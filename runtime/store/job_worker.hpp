#pragma once

#include "store/schedule_cache.hpp"

namespace mainspring::detail::store {

/// Takes jobs to the database and back: locks their rows in batches, applies the rules, and gives
/// what it has claimed to the scheduler.
class JobWorker {
 public:
  explicit JobWorker(Node& node) noexcept
      : cache(node), node_(node), completions_(node.lease, *node.wakeup) {}

  /// For the dispatcher's thread: at most one transaction. Throws Error.
  void work();

  // For any thread. They wait for the database, and throw Error.

  void change(const std::string& name, const std::function<void(JobRow&)>& edit);
  void purge(const std::string& name);

  ScheduleCache cache;

 private:
  struct Batch;

  void ask_triggers();
  void transact(Session::Lock& session, Batch& batch);
  void insert(Tables& tables, Batch& batch);
  void update(Tables& tables, Batch& batch);
  /// Applies the rules to a locked row.
  void update(Visit& visit, Batch& batch, const Membership& membership);
  void report(const Batch& batch);
  void launch(const Visit& visit, const std::stop_token& term);

  Node& node_;

  CompletionQueue completions_;
};

}  // namespace mainspring::detail::store
