#pragma once

#include <mainspring/detail/future_state.hpp>
#include "execute/route.hpp"
#include "invoke/execution.hpp"

#include <mutex>
#include <vector>

namespace mainspring::detail {

/// A coroutine that a call or a job has started. Its steps run on the same executor, as part of
/// that call or job, and no bound or policy applies to them. It knows what the coroutine waits for,
/// so that a worker who waits for the result can run that in place. Thread-safe.
class CoroutineRun final : public FutureCore, public std::enable_shared_from_this<CoroutineRun> {
 public:
  /// Belongs to what this thread is running. Throws Error if that is no call or job.
  CoroutineRun();

  [[nodiscard]] const Route& route() const noexcept { return *route_; }

  /// The first step runs at once, in its call's turn. Dropping a step destroys the coroutine.
  void execute(Task step);
  void waits_for(const std::shared_ptr<FutureCore>& state);

 private:
  class Step;

  [[nodiscard]] std::shared_ptr<FutureCore> source() const override;
  void withdraw(const std::shared_ptr<FutureCore>& self, Futures& sources) noexcept override;
  /// A step that is not the first enters the context afresh.
  void run(Task& step, bool enters_context) noexcept;

  std::shared_ptr<Route> route_;
  /// Copies, because a coroutine that the run has spawned can outlive it.
  Run facts_;
  const void* job_;
  Context context_;
  std::atomic<bool> has_begun_{false};

  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<FutureCore>> awaited_;
};

}  // namespace mainspring::detail
