#pragma once

#include "base/platform.hpp"

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

namespace mainspring::detail {

class CoroutineRun;
class CurrentRun;
class WorkTracker;
class Pool;
class Route;
class Serial;

/// What the current thread is doing for Mainspring.
struct ThisThread {
  struct SerialTurn {
    const Serial* serial;
    const SerialTurn* outer;
  };

  /// The pool that owns it.
  Pool* pool = nullptr;
  /// The route of the call, job or hook that it is running.
  const Route* route = nullptr;
  /// The innermost run that it is in.
  CurrentRun* run = nullptr;
  /// The coroutine of which it is running a step.
  CoroutineRun* coroutine = nullptr;
  /// The serial objects that it is inside, innermost first.
  const SerialTurn* serial_turn = nullptr;
  /// The tracker of the App whose stop or removal it is carrying out. Handlers that it calls may
  /// call `stop`, which must not wait for this thread.
  const WorkTracker* stopping = nullptr;
  /// How many calls it is running in place, one inside the other.
  int depth = 0;
  /// Whether it is handing over due jobs, so that nothing may hold it up.
  bool is_timer = false;
};

extern constinit thread_local ThisThread this_thread;

/// Gives a variable another value until the end of the scope.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, std::type_identity_t<T> value) noexcept
      : variable_(variable), old_(std::exchange(variable, value)) {}
  Scoped(const Scoped&) = delete;
  ~Scoped() { variable_ = old_; }

 private:
  T& variable_;
  T old_;
};

/// Conditions that any thread may look at, each for as long as its owner keeps it. Thread-safe.
class Probes {
 public:
  struct Tally {
    std::size_t met = 0, unmet = 0;
    /// Changes whenever a probe comes or goes.
    std::uint64_t epoch = 0;
  };

  /// It stays for as long as the result lives.
  [[nodiscard]] std::shared_ptr<void> add(std::function<bool()> probe);
  [[nodiscard]] Tally tally() const;

 private:
  mutable std::mutex mutex_;
  std::list<std::function<bool()>> probes_;
  std::uint64_t epoch_ = 0;
};

/// Marks the threads for which `is_inside` returns true as an event loop's, which Mainspring never
/// blocks. It holds for as long as the result lives.
[[nodiscard]] std::shared_ptr<void> adopt_loop(std::function<bool()> is_inside);
/// Whether this thread is running an adopted event loop.
bool inside_loop();

/// Whether this thread may wait for room in a queue. Threads that make the room must not.
bool may_wait_for_room();

}  // namespace mainspring::detail
