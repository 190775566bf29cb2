#pragma once

#include <mainspring/clock.hpp>

namespace mainspring {

/// A clock for tests, which moves only when it is told to. It drives an App's real scheduler, and
/// must outlive the App. Safe from any thread, but do not move it from a job.
///
/// Time moves only while none of the App's threads can run, so what happens is the same every time:
/// jobs that are due together run in order, and the next starts when the last has ended or sleeps.
/// A body that should take time calls `sleep_for`.
class ManualClock final : public Clock {
 public:
  /// Starts at 2030-01-01T00:00:00Z, a Tuesday.
  ManualClock();
  explicit ManualClock(TimePoint start);
  ~ManualClock() override;

  /// Runs all that is due up to and including the new time. Throws Error if the work neither ends
  /// nor sleeps on this clock within 30 s of real time.
  void advance(Duration duration);
  void advance_to(TimePoint time);

  /// Moves both clocks with no timer ringing meanwhile, as a suspend or a frozen process does.
  void suspend_for(Duration duration);
  /// Moves the wall clock alone, either way.
  void step_wall_clock(Duration step);

  [[nodiscard]] TimePoint now() const noexcept override;
  [[nodiscard]] Duration uptime() const noexcept override;
  [[nodiscard]] Duration granularity() const noexcept override { return {}; }
  [[nodiscard]] std::unique_ptr<Alarm> make_alarm(std::function<void()> ring) override;
  bool sleep_for(Duration duration, const std::stop_token& stop = {}) override;
  [[nodiscard]] bool is_manual() const noexcept override { return true; }
  void watch(const std::weak_ptr<const std::function<bool()>>& is_settled) override;
  bool let_time_pass(Duration limit) override;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mainspring
