#pragma once

#include "schedule/due_queue.hpp"

#include <optional>

namespace mainspring::detail {

/// The entries that are due. *Runners* on the default pool work through them: one at first, and
/// more only while the queue is stalled. A direct entry gets a task of its own instead. Not
/// thread-safe.
class ReadyQueue {
 public:
  explicit ReadyQueue(ChunkPool& chunks) noexcept : chunks_(chunks) {}

  void push(const Entry& entry) { (entry.is_direct() ? direct_ : batched_).push(entry, chunks_); }
  void splice_if_plain(EntryList& due) noexcept { batched_.splice_if_plain(due); }

  /// Decides whether more runners are needed. Returns when to ask again, or Duration::max().
  Duration plan_runners(Duration now, Duration granularity) noexcept {
    // Runners that take longer than this for each job are probably blocked, and get company.
    constexpr Duration slow_job = std::chrono::microseconds(10);
    if (batched_.empty() || queued_ != 0) return Duration::max();
    if (now < not_before_) return not_before_;
    const Duration effort = (now - std::exchange(last_look_, now)) * working_;
    if (effort < slow_job * std::exchange(progress_, 0) && working_ != 0) return now + granularity;
    // Doubling reaches a large pool's maximum quickly. Where time stands still, order matters more.
    const bool doubles = effort > Duration::zero() && batched_.ahead(1) != nullptr;
    to_post_ = queued_ = doubles ? working_ : 1;
    return Duration::max();
  }

  [[nodiscard]] bool has_handover() const noexcept { return to_post_ != 0 || !direct_.empty(); }
  /// A direct entry, or nothing for a runner.
  std::optional<Entry> take_handover() noexcept {
    if (to_post_ == 0) return direct_.pop(chunks_);
    --to_post_;
    return std::nullopt;
  }

  /// Returns whether others would be left waiting if the runner's first job blocked.
  bool runner_started(Duration now) noexcept {
    --queued_;
    ++working_;
    last_look_ = now;
    progress_ = 0;
    return batched_.ahead(1) != nullptr && queued_ == 0;
  }
  void runner_ended() noexcept { --working_; }
  void runner_refused(Duration now) noexcept {
    --queued_;
    not_before_ = now + std::chrono::milliseconds(100);
  }

  [[nodiscard]] const EntryList& batched() const noexcept { return batched_; }
  Entry pop() noexcept {
    ++progress_;
    return batched_.pop(chunks_);
  }

 private:
  ChunkPool& chunks_;
  EntryList batched_, direct_;
  std::size_t to_post_ = 0, queued_ = 0, working_ = 0;
  /// Entries that runners have taken since `last_look_`.
  std::uint64_t progress_ = 0;
  Duration last_look_{};
  Duration not_before_ = Duration::min();
};

}  // namespace mainspring::detail
