#pragma once

#include <mainspring/executor.hpp>
#include "store/job_row.hpp"
#include "store/lease.hpp"
#include "store/wakeup.hpp"

#include <deque>
#include <unordered_set>

namespace mainspring::detail::store {

class Claim;
class Lane;

/// The most rows that one transaction claims.
inline constexpr std::size_t batch_size = 500;
/// How long to leave alone a row that another node has locked.
inline constexpr Duration lock_delay = std::chrono::milliseconds(20);
/// How long to leave alone what this node could not start.
inline constexpr Duration refusal_delay = std::chrono::milliseconds(100);

/// Where claims that have ended wait for the dispatcher. Thread-safe.
class CompletionQueue {
 public:
  CompletionQueue(const Lease& of, Wakeup& wakeup) noexcept : lease(of), wakeup_(wakeup) {}

  void put(std::shared_ptr<Claim> claim);
  std::vector<std::shared_ptr<Claim>> take();

  const Lease& lease;

 private:
  Wakeup& wakeup_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Claim>> claims_;
};

/// A run or a call that this node holds, until its end is in the database. It goes to its
/// completion queue once: given back before it starts, or finished. Thread-safe.
class Claim : public Launch, public std::enable_shared_from_this<Claim> {
 public:
  Claim(CompletionQueue& completions, std::shared_ptr<Lane> lane, std::stop_token term) noexcept
      : completions_(completions),
        lane_(std::move(lane)),
        term_(std::move(term)),
        on_lost_lease_(term_, completions.lease.stopper(stop)) {}

  void end(const Outcome* outcome) noexcept final;
  /// Does nothing if it has started.
  void give_back();

  [[nodiscard]] bool is_waiting() const noexcept { return is_waiting_; }

  /// For whoever runs it, and then for whoever takes it from the completion queue.
  Ending ending;

 protected:
  /// False if it has been given back, or the lease has lapsed. Takes no lock.
  bool start() noexcept;

 private:
  CompletionQueue& completions_;
  const std::shared_ptr<Lane> lane_;
  const std::stop_token term_;
  const std::stop_callback<decltype(std::declval<Lease>().stopper({}))> on_lost_lease_;
  std::atomic<bool> is_waiting_{true};
};

/// An executor, and how many claims it can start soon. For the dispatcher's thread.
class Lane {
 public:
  Lane(std::shared_ptr<Executor> executor, const Clock& clock) noexcept
      : executor_(std::move(executor)), clock_(clock) {}

  [[nodiscard]] std::size_t room();
  /// How long to wait before claiming what is due here. Executors do not say when they have room.
  [[nodiscard]] Duration wait_for_room();

 private:
  friend class Claim;
  friend class Lanes;
  struct Waiting {
    std::weak_ptr<Claim> claim;
    Duration since;
  };

  bool shed(Duration timeout, Duration first_timeout);
  [[nodiscard]] std::int64_t free_threads();
  [[nodiscard]] std::int64_t recent_quick_runs();

  const std::shared_ptr<Executor> executor_;
  const Clock& clock_;
  std::deque<Waiting> queue_;

  std::atomic<std::int64_t> waiting_{0}, running_{0}, quick_runs_{0};
  std::atomic<Duration> last_end_{};
  Duration window_start_{};
  std::int64_t in_last_window_ = 0;
  std::uint64_t completed_ = 0;
  /// The executor has a queue, which has moved since the last claim.
  bool is_flowing_ = false;
};

/// One lane for each executor in use.
class Lanes {
 public:
  explicit Lanes(const Clock& clock) noexcept : clock_(clock) {}

  /// For any thread.
  std::shared_ptr<Lane> of(const std::shared_ptr<Executor>& executor);

  // For the dispatcher's thread.

  /// Counts a claim that is about to go to the lane's executor.
  void add(const std::shared_ptr<Lane>& lane, const std::shared_ptr<Claim>& claim);
  /// Gives back claims that have waited for `timeout`, but a lane's first only after
  /// `first_timeout`, so that it gets through a busy executor's queue. Returns whether any wait.
  bool shed(Duration timeout, Duration first_timeout);
  void clear() noexcept;

 private:
  void forget_unused();

  const Clock& clock_;
  std::unordered_set<std::shared_ptr<Lane>> with_claims_;
  std::mutex mutex_;
  std::unordered_map<const Executor*, std::shared_ptr<Lane>> lanes_;
  /// How many were in use at the last look.
  std::size_t used_ = 0;
};

}  // namespace mainspring::detail::store
