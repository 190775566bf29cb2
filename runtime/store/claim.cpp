#include "store/claim.hpp"

namespace mainspring::detail::store {
namespace {

using namespace std::chrono_literals;

// A lane may queue as many claims as it has lately ended `quick` runs in one `window`.
constexpr Duration quick = 10ms, window = 200ms;
// For an executor that does not say how many threads it has.
constexpr std::int64_t assumed_room = 16;

}  // namespace

void CompletionQueue::put(std::shared_ptr<Claim> claim) {
  std::unique_lock lock(mutex_);
  claims_.push_back(std::move(claim));
  lock.unlock();
  wakeup_.ring();
}

std::vector<std::shared_ptr<Claim>> CompletionQueue::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(claims_, {});
}

bool Claim::start() noexcept {
  if (!completions_.lease.holds(term_) || !is_waiting_.exchange(false)) return false;
  ++lane_->running_;
  --lane_->waiting_;
  ending.started = completions_.lease.now();
  return true;
}

void Claim::give_back() {
  if (!is_waiting_.exchange(false)) return;
  --lane_->waiting_;
  completions_.put(shared_from_this());
}

void Claim::end(const Outcome* outcome) noexcept {
  if (!outcome) return give_back();
  ending.kind = completions_.lease.holds(term_) ? Ending::Kind::finished : Ending::Kind::cut_short;
  ending.finished = std::max(ending.started, completions_.lease.now());
  ending.outcome = *outcome;
  ending.outcome.message = abridge(outcome->message, max_error_bytes);
  if (ending.finished - ending.started < quick) ++lane_->quick_runs_;
  lane_->last_end_ = lane_->clock_.uptime();
  --lane_->running_;
  completions_.put(shared_from_this());
}

std::int64_t Lane::free_threads() {
  const Executor* serial = Host::serial_target(*executor_);
  const ExecutorStats stats = (serial ? *serial : *executor_).stats();
  const std::int64_t waiting = waiting_;
  const auto queued = static_cast<std::int64_t>(stats.queued);
  std::int64_t free = stats.max_threads == 0
                          ? assumed_room - waiting
                          : static_cast<std::int64_t>(stats.max_threads - stats.running) -
                                std::max(queued, waiting);
  // A queue of other work that moves but never empties must not shut claims out.
  const bool moves = std::exchange(completed_, stats.completed) != stats.completed;
  is_flowing_ = queued != 0 && (is_flowing_ || moves);
  if (is_flowing_ && waiting == 0) free = std::max<std::int64_t>(free, 1);
  return serial ? std::min(free, 1 - running_ - waiting) : free;
}

std::int64_t Lane::recent_quick_runs() {
  if (const Duration age = clock_.uptime() - window_start_; age >= window) {
    in_last_window_ = quick_runs_.exchange(0) * window / age;
    window_start_ += age;
  }
  return std::max(in_last_window_, quick_runs_.load());
}

std::size_t Lane::room() {
  const std::int64_t room = std::max(free_threads(), recent_quick_runs() - waiting_);
  return static_cast<std::size_t>(std::max<std::int64_t>(room, 0));
}

// A thread is free a moment after its run has ended.
Duration Lane::wait_for_room() {
  return room() != 0 ? 0ns : std::clamp<Duration>(clock_.uptime() - last_end_.load(), 1ms, 50ms);
}

bool Lane::shed(Duration timeout, Duration first_timeout) {
  const Duration now = clock_.uptime();
  Duration allowed = first_timeout;
  std::erase_if(queue_, [&](const Waiting& waiting) {
    const std::shared_ptr<Claim> claim = waiting.claim.lock();
    if (!claim || !claim->is_waiting()) return true;
    if (now - waiting.since >= std::exchange(allowed, timeout)) claim->give_back();
    return !claim->is_waiting();
  });
  return !queue_.empty();
}

std::shared_ptr<Lane> Lanes::of(const std::shared_ptr<Executor>& executor) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Lane>& lane = lanes_[executor.get()];
  if (!lane) lane = std::make_shared<Lane>(executor, clock_);
  return lane;
}

void Lanes::add(const std::shared_ptr<Lane>& lane, const std::shared_ptr<Claim>& claim) {
  ++lane->waiting_;
  lane->is_flowing_ = false;
  lane->queue_.push_back({claim, clock_.uptime()});
  with_claims_.insert(lane);
}

bool Lanes::shed(Duration timeout, Duration first_timeout) {
  std::erase_if(with_claims_,
                [&](const auto& lane) { return !lane->shed(timeout, first_timeout); });
  forget_unused();
  return !with_claims_.empty();
}

// Only when their number has doubled, because there may be very many.
void Lanes::forget_unused() {
  const std::lock_guard lock(mutex_);
  if (lanes_.size() <= 2 * used_) return;
  std::erase_if(lanes_, [](const auto& entry) { return entry.second.use_count() == 1; });
  used_ = lanes_.size();
}

void Lanes::clear() noexcept {
  with_claims_.clear();
  const std::lock_guard lock(mutex_);
  lanes_.clear();
}

}  // namespace mainspring::detail::store
