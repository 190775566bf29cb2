#pragma once

#include <mainspring/clock.hpp>
#include <mainspring/executor.hpp>

#include <boost/intrusive/set.hpp>

#include <mutex>

namespace mainspring::detail {

/// For threads that wait or run users' handlers, where the thread that asks must not.
PoolOptions helper_options();

/// Deadlines that belong to single runs, such as timeouts and the waits before retries. Its alarm
/// is made when first needed. Thread-safe.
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
    /// Work waits for it, so a manual clock moves on to it while that work is waited for.
    bool is_awaited = false;

   protected:
    ~Entry() = default;
  };

  explicit Timer(Clock& clock) : clock_(clock) {}

  /// For what follows a deadline, which may block, and must not hold up the other deadlines.
  void run_apart(Task& task) noexcept;

  /// Adds or moves `entry`. False once the timer is closed. Throws if the system will not start the
  /// alarm's thread.
  bool set(Entry& entry, Duration delay);
  /// Afterwards the timer does not touch `entry`.
  void cancel(Entry& entry) noexcept;
  /// Blocks for `delay`, and moves a manual clock as `wait_until` does. False if `stop` came first.
  bool sleep_for(Duration delay, const std::stop_token& stop);
  /// Expires the chosen entries now, on this thread. `is_chosen` runs under the timer's lock.
  void expire_early(const std::function<bool(const Entry&)>& is_chosen) noexcept;
  /// Ends the alarm, for good, and expires the entries that are awaited.
  void close() noexcept;

  /// The threads of `run_apart`.
  const std::shared_ptr<ThreadPool> helpers = std::make_shared<ThreadPool>(helper_options());

 private:
  void ring() noexcept;
  void erase(Entry& entry) noexcept;

  Clock& clock_;
  std::mutex mutex_;
  boost::intrusive::multiset<Entry> entries_;
  std::unique_ptr<Clock::Alarm> alarm_;
  Duration alarm_at_ = Duration::max();
  std::size_t awaited_ = 0;
  bool is_closed_ = false;
};

}  // namespace mainspring::detail
