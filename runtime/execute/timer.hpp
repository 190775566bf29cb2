#pragma once

#include <mainspring/clock.hpp>
#include <mainspring/task.hpp>

#include <boost/intrusive/set.hpp>

#include <mutex>

namespace mainspring::detail {

/// Deadlines that belong to single runs, such as timeouts. Its alarm is made when first needed.
/// Thread-safe.
class Timer : public std::enable_shared_from_this<Timer> {
 public:
  class Entry : public boost::intrusive::set_base_hook<> {
   public:
    /// Called under the timer's lock, so it runs no user code. Its result runs after unlocking,
    /// when the entry may be gone.
    virtual Task expire() noexcept = 0;
    friend bool operator<(const Entry& a, const Entry& b) noexcept { return a.due < b.due; }

    /// In uptime.
    Duration due;

   protected:
    ~Entry() = default;
  };

  explicit Timer(Clock& clock) noexcept : clock_(clock) {}

  /// False once it is closed. Throws if the system will not start the alarm's thread.
  bool set(Entry& entry, Duration due);
  /// Afterwards the timer does not touch `entry`.
  void cancel(Entry& entry) noexcept;
  /// Ends the alarm, for good.
  void close() noexcept;

 private:
  void ring() noexcept;

  Clock& clock_;
  std::mutex mutex_;
  boost::intrusive::multiset<Entry> entries_;
  std::unique_ptr<Clock::Alarm> alarm_;
  Duration alarm_at_ = Duration::max();
  bool is_closed_ = false;
};

}  // namespace mainspring::detail
