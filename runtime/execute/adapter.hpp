#pragma once

#include <mainspring/executor.hpp>

namespace mainspring::detail {

/// Runs tasks on a user's executor. It keeps them itself until they start, so that a stop can
/// refuse them even if that executor never runs anything again.
class Adapter : public Executor {
 public:
  using Submit = std::function<void(std::function<void()>)>;

  explicit Adapter(Submit submit);

  void execute(Task&& task) final;
  [[nodiscard]] ExecutorStats stats() const final;
  void refuse_queued(Refusal reason) noexcept;

 private:
  struct State;

  Submit submit_;
  std::shared_ptr<State> state_;
};

}  // namespace mainspring::detail
