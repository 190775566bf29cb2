#pragma once

#include <mainspring/detail/loop.hpp>

#include <string>
#include <utility>

namespace mainspring::detail {

struct CarriedContext;
class CoroutineRun;
struct JobRecord;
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
  /// The job that it is running, if any. It is only compared.
  const JobRecord* job = nullptr;
  /// The context of the call that it is running, if that has one.
  const CarriedContext* context = nullptr;
  /// The coroutine of which it is running a step.
  CoroutineRun* coroutine = nullptr;
  /// The serial objects that it is inside, innermost first.
  const SerialTurn* serial_turn = nullptr;
  /// The tracker of the App whose stop it is beginning.
  const WorkTracker* stopping = nullptr;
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

/// Whether this thread is running an adopted event loop.
bool inside_loop();

/// Whether this thread may wait for room in a queue. Threads that make the room must not.
bool may_wait_for_room();

/// The name that `top -H` shows: `prefix` cut so that `suffix` fits.
void name_this_thread(const std::string& prefix, const std::string& suffix = {}) noexcept;

}  // namespace mainspring::detail
