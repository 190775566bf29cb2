#pragma once

#include "app/managed_object.hpp"

namespace mainspring::detail {

inline constexpr Duration default_stop_timeout = std::chrono::seconds(25);

/// The work that a stop or a removal ends: all the App's, or one object's.
struct Winding {
  std::function<bool()> is_idle;
  /// Refuses calls from outside that work.
  std::function<void()> close;
  /// Hears the name of each stop hook, and an empty one after it.
  std::function<void(const std::string&)> enter_hook;
  Duration timeout = default_stop_timeout;
};

/// The one way in which objects end: their stop hooks run, the last first and with a drain before
/// each, and then all drains. An object's own threads may go on calling until its hook has ended
/// them, so outside callers are shut out sooner only if they leave no idle moment for half the
/// timeout.
void wind_down(Clock& clock, const Objects& objects, const Winding& work) noexcept;

/// Takes removed objects to their end, one at a time and in order, because one may use the next.
/// Thread-safe.
class Removals {
 public:
  Removals(const Services& services, Executor& helpers) noexcept
      : services_(services), helpers_(helpers) {}

  /// The caller has counted the removal as work, and this ends that count.
  void finish(std::shared_ptr<ManagedObject> object, bool may_wait) noexcept;
  /// Those for which no thread could be started.
  [[nodiscard]] Objects take_stranded();

 private:
  void drain_and_destroy(ManagedObject& object) noexcept;
  void finish_queued() noexcept;

  const Services& services_;
  Executor& helpers_;
  std::mutex mutex_;
  /// The first is being drained.
  std::deque<std::shared_ptr<ManagedObject>> queued_;
  std::atomic<std::uint64_t> finished_{0};
  Objects stranded_;
};

}  // namespace mainspring::detail
