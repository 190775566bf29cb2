#pragma once

#include "store/node.hpp"
#include "store/waitlist.hpp"

namespace mainspring::detail::store {

/// Claims stored calls of this node's durable methods, runs them, and records how they ended.
class CallWorker {
 public:
  explicit CallWorker(Node& node) noexcept : node_(node), completions_(node.lease, *node.wakeup) {}

  // For any thread.

  /// Throws Error if the name is taken.
  void bind(const Object& object, const reflect::Method& method, const CallSite& site);
  [[nodiscard]] bool serves(const Object& object) const;
  /// The object has started, so its calls can run.
  void enable(const Object& object);
  void release(const Object& object) noexcept;
  /// That method has new calls; or, without one, anything may have changed.
  void invalidate(const std::optional<std::string>& method);
  void check(Health& health) const;

  // For the dispatcher's thread.

  /// At most one transaction. Throws Error.
  void work();
  [[nodiscard]] TimePoint next_visit();
  [[nodiscard]] bool holds_calls() const noexcept { return !held_.empty(); }

 private:
  struct Method;
  struct CallClaim;
  struct Batch;

  void expect(Method& method, TimePoint due);
  void plan(Batch& batch);
  void plan_claims(Batch& batch, TimePoint now);
  void record_ends(Tables& tables, Batch& batch, const Membership& membership);
  void rescue(Tables& tables, Batch& batch, const std::vector<HeldCall>& held,
              const Membership& membership);
  void release(Tables& tables, Batch& batch, const std::vector<ReleasedCall>& calls);
  /// The store's, for a method that this node does not have.
  [[nodiscard]] RetryPolicy policy_of(const Method* method) const noexcept;
  [[nodiscard]] ReleasedCall after_failure(const CallClaim& claim,
                                           const Membership& membership) const;
  void merge(Batch& batch);
  void launch(const std::shared_ptr<Method>& method, HeldCall call, const std::stop_token& term);

  Node& node_;
  CompletionQueue completions_;
  std::vector<std::shared_ptr<Claim>> ended_;
  /// Each call with its attempt.
  std::set<std::pair<RowId, int>> held_;
  std::shared_ptr<const Membership> membership_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Method>> methods_;
  std::multimap<const Object*, std::shared_ptr<Method>> by_object_;
  Waitlist<Method> waitlist_;
  /// Methods that are new here, and may have calls waiting.
  std::vector<std::string> unread_;
  /// A rescue finds what no notification tells: calls whose node has gone, and calls that nobody
  /// serves.
  bool wants_rescue_ = true;
  TimePoint next_rescue_ = never;
  std::map<std::string, std::string> unserved_;
  /// The method of the latest call that is kept as failed.
  std::optional<std::string> last_failed_;
};

}  // namespace mainspring::detail::store
