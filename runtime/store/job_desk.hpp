#pragma once

#include "store/job_agenda.hpp"

namespace mainspring::detail::store {

/// Takes jobs to the database and back: locks their rows in batches, applies the rules, and gives
/// what it has claimed to the scheduler.
class JobDesk {
 public:
  JobDesk(Node& node, Scheduler& scheduler) noexcept
      : agenda(node, scheduler),
        node_(node),
        scheduler_(scheduler),
        tray_(node.lease, *node.wakeup) {}

  /// For the dispatcher's thread: at most one transaction. Throws Error.
  void work();

  // For any thread. They wait for the database, and throw Error.

  void change(const std::string& name, const std::function<void(JobEditor&)>& edit);
  void purge(const std::string& name);

  JobAgenda agenda;

 private:
  struct Batch;

  void ask_triggers();
  void transact(Session::Turn& turn, Batch& batch);
  void enrol(Tables& tables, Batch& batch);
  void tend(Tables& tables, Batch& batch);
  /// Applies the rules to a locked row.
  void tend(Visit& visit, Batch& batch, const Roll& roll);
  void report(const Batch& batch);
  void launch(const Visit& visit, const std::stop_token& term);

  Node& node_;
  Scheduler& scheduler_;
  Tray tray_;
};

}  // namespace mainspring::detail::store
