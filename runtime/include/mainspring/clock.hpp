#pragma once

#include <mainspring/time.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

namespace mainspring {

/// Where an App gets the time, and how it waits for it. Every member is safe from any thread.
/// <mainspring/testing.hpp> has a manual one, and <mainspring/asio.hpp> one on your own loop.
class Clock {
 public:
  /// Calls a function at the time last set, one call at a time. It may ring early, and it rings
  /// within a second after the wall clock steps or the machine resumes. Destroying it ends that.
  class Alarm {
   public:
    Alarm() = default;
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;
    virtual ~Alarm() = default;

    /// Replaces the last setting, which a ring has used up. Neither blocks nor rings in place.
    virtual void set(Duration uptime) noexcept = 0;
    /// For a manual clock: whether work waits for a ring, as it may for a sleep.
    virtual void set_awaited(bool /*is_awaited*/) noexcept {}
  };

  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  /// The wall clock, which can step either way.
  [[nodiscard]] virtual TimePoint now() const noexcept = 0;
  /// A clock that never steps, and goes on during a suspend.
  [[nodiscard]] virtual Duration uptime() const noexcept = 0;
  /// Rings closer together than this cost more than they gain.
  [[nodiscard]] virtual Duration granularity() const noexcept = 0;

  [[nodiscard]] virtual std::unique_ptr<Alarm> make_alarm(std::function<void()> ring) = 0;

  /// Blocks for `duration` of this clock's time. Returns false if `stop` ended it early.
  virtual bool sleep_for(Duration duration, const std::stop_token& stop = {}) = 0;

  [[nodiscard]] virtual bool is_manual() const noexcept { return false; }
  /// For a manual clock. An App says how to tell that none of its threads can run;
  /// that holds while `is_settled` lives.
  virtual void watch(const std::weak_ptr<const std::function<bool()>>& /*is_settled*/) {}
  /// For a manual clock. Called again and again by a thread that waits for an App's
  /// work, so that sleeping work can end: time may move, as far as the uptime `limit`. Returns
  /// whether an alarm rang or a sleeper woke.
  virtual bool let_time_pass(Duration /*limit*/) { return false; }
};

/// The machine's clocks. Each alarm is one Asio timer on a thread of its own.
std::shared_ptr<Clock> system_clock();

}  // namespace mainspring
