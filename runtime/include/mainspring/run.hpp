#pragma once

#include <mainspring/error.hpp>

#include <chrono>
#include <cstdint>
#include <stop_token>

namespace mainspring {

/// What a job, an async call or a hook may know about the run that it is in. A copy stays valid
/// after the run.
struct Run {
  /// The slot that a job's run serves; after missed slots, the latest of them. For a stored call,
  /// when it fell due. For another call or a hook, a moment of its first attempt.
  std::chrono::system_clock::time_point scheduled_time{};
  /// 1 at first; higher for a retry, and for a run that a crash cut short.
  int attempt = 1;
  /// How many earlier slots got no run of their own since the last run.
  std::int64_t missed = 0;
  /// Requested when the App stops, or the run is cancelled, times out or loses its lease.
  std::stop_token stop{};
  /// With a store, grows with every run of the job in the cluster. Otherwise 0.
  std::int64_t fencing_token = 0;
};

/// The run that this thread is in, also after a `co_await` in an `asio::awaitable`. Outside one, as
/// in a unit test without an App, it is a first attempt that is never asked to stop. The reference
/// is valid until the run ends.
[[nodiscard]] const Run& this_run();

/// Throw it to have the run tried again after `delay`. That is no failure, and uses up no retry.
class RetryAfter : public Error {
 public:
  /// `delay` is brought within 0 and 50 years.
  explicit RetryAfter(std::chrono::nanoseconds delay);

  [[nodiscard]] std::chrono::nanoseconds delay() const noexcept { return delay_; }

 private:
  std::chrono::nanoseconds delay_;
};

/// Throw it to fail the run for good, whatever retries it has left.
class GiveUp : public Error {
 public:
  explicit GiveUp(const std::string& reason) : Error(reason, ErrorCode::other) {}
};

}  // namespace mainspring
