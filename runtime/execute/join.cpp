#include <mainspring/future.hpp>

namespace mainspring::detail {
namespace {

using Decider = std::optional<std::size_t>;

/// Waits for several states. Their continuations own it until they complete.
class JoinState final : public FutureState<Decider> {
 public:
  JoinState(Join kind, const Futures& inputs)
      : kind_(kind), inputs_(inputs.begin(), inputs.end()), pending_(inputs.size()) {
    set(has_many_sources | (kind == Join::any ? needs_one_source : 0U));
  }

  void arrive(std::size_t index, bool has_failed) noexcept {
    if (kind_ == Join::any && has_failed) {
      std::size_t nobody = inputs_.size();
      first_failure_.compare_exchange_strong(nobody, index);
    }
    if (kind_ == (has_failed ? Join::all : Join::any)) decide(index);
    if (--pending_ == 0) decide(kind_ == Join::any ? Decider(first_failure_) : std::nullopt);
  }

  void decide(Decider decider) noexcept {
    if (is_decided_.exchange(true)) return;
    if (decider && kind_ == Join::all) {
      // Queued calls first, or one could take the thread of a call that stops.
      for (const bool queued_only : {true, false}) {
        for (const auto& input : inputs_) {
          const auto state = input.lock();
          if (state && (!queued_only || state->queued())) cancel(state, Refusal::cancelled);
        }
      }
    }
    value = decider;
    complete();
  }

 private:
  [[nodiscard]] std::shared_ptr<FutureCore> source() const override {
    bool all_before_are_complete = true;
    for (std::size_t index = first_pending_; index < inputs_.size(); ++index) {
      std::shared_ptr<FutureCore> state = inputs_[index].lock();
      if (leads_to_queued_call(state)) return state;
      all_before_are_complete = all_before_are_complete && (!state || state->ready());
      if (all_before_are_complete) first_pending_ = index + 1;
    }
    return nullptr;
  }

  void withdraw(const std::shared_ptr<FutureCore>& /*self*/, Futures& sources) noexcept override {
    for (const auto& input : inputs_) sources.push_back(input.lock());
  }

  const Join kind_;
  const std::vector<std::weak_ptr<FutureCore>> inputs_;
  std::atomic<std::size_t> pending_, first_failure_{inputs_.size()};
  std::atomic<bool> is_decided_{false};
  mutable std::atomic<std::size_t> first_pending_{0};
};

}  // namespace

Future<Decider> join(Join kind, Futures inputs) {
  if (kind == Join::any && inputs.empty()) throw Error("when_any needs at least one Future");
  const auto joined = std::make_shared<JoinState>(kind, inputs);
  for (const auto& input : inputs) {
    if (input) joined->inherit_origin(*input);
  }
  if (inputs.empty()) joined->decide(std::nullopt);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (const std::shared_ptr<FutureCore>& input = inputs[index]) {
      input->when_ready(
          make_continuation([=] { joined->arrive(index, input->error() != nullptr); }));
    } else {
      joined->arrive(index, false);
    }
  }
  return FutureAccess::adopt<Decider>(joined);
}

}  // namespace mainspring::detail
