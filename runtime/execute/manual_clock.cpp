#include <mainspring/manual_clock.hpp>

#include <mainspring/error.hpp>
#include "execute/work_tracker.hpp"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <map>
#include <thread>
#include <vector>

namespace mainspring {
namespace {

using namespace std::chrono_literals;
using Watch = std::weak_ptr<const std::function<bool()>>;

constexpr Duration settle_timeout = 30s;
constexpr TimePoint default_start = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);

}  // namespace

class ManualClock::State {
  struct Bell {
    std::function<void()> ring;
    Duration at = Duration::max();
    bool is_awaited = false;
  };

 public:
  explicit State(TimePoint start) : wall_offset(start.time_since_epoch()) {}

  /// The right to move time, which one thread has at once.
  class Driving {
   public:
    explicit Driving(State& state) : state_(state), lock_(state.driving_) {
      state_.driver_ = std::this_thread::get_id();
    }
    Driving(const Driving&) = delete;
    ~Driving() {
      state_.driver_ = std::thread::id();
      detail::announce_progress();  // A deadline may have passed.
    }

   private:
    State& state_;
    std::lock_guard<std::mutex> lock_;
  };

  class BellAlarm final : public Alarm {
   public:
    BellAlarm(State& state, std::function<void()> ring) : state_(state) {
      const std::lock_guard lock(state_.mutex_);
      bell_ = state_.bells_.insert(state_.bells_.end(), Bell{std::move(ring)});
    }
    ~BellAlarm() override {
      const std::lock_guard lock(state_.mutex_);
      state_.bells_.erase(bell_);
    }
    void set(Duration at) noexcept override {
      const std::lock_guard lock(state_.mutex_);
      bell_->at = at;
    }
    void set_awaited(bool is_awaited) noexcept override {
      const std::lock_guard lock(state_.mutex_);
      bell_->is_awaited = is_awaited;
    }

   private:
    State& state_;
    std::list<Bell>::iterator bell_;
  };

  [[nodiscard]] bool is_driver() const { return driver_.load() == std::this_thread::get_id(); }

  void watch(const Watch& is_settled) {
    const std::lock_guard lock(mutex_);
    std::erase_if(watches_, [](const Watch& old) { return old.expired(); });
    watches_.push_back(is_settled);
  }

  [[nodiscard]] bool settled() {
    std::unique_lock lock(mutex_);
    const std::vector<Watch> watches = watches_;
    lock.unlock();
    return std::ranges::all_of(watches, [](const Watch& weak) {
      const auto is_settled = weak.lock();
      return !is_settled || (*is_settled)();
    });
  }

  void settle() {
    const auto give_up = std::chrono::steady_clock::now() + settle_timeout;
    for (detail::Backoff backoff; !settled(); backoff.pause()) {
      if (std::chrono::steady_clock::now() < give_up) continue;
      throw Error(
          "the manual clock waited 30s for work that neither ends nor sleeps on it; in a body that "
          "should take time, call the clock's sleep_for",
          ErrorCode::other);
    }
  }

  /// Lets the next thing happen that is due by `limit`. Sleepers go first, one at a time, so that a
  /// run that ends at a slot has ended before it.
  bool step(Duration limit) {
    std::unique_lock lock(mutex_);
    const auto bell = std::ranges::min_element(bells_, {}, &Bell::at);
    const Duration rings =
        bell == bells_.end() ? Duration::max() : std::max(bell->at, uptime.load());
    const Duration wakes = sleepers_.empty() ? Duration::max() : sleepers_.begin()->first;
    const Duration next = std::min(rings, wakes);
    if (next > limit || next == Duration::max()) return false;
    uptime = std::max(uptime.load(), next);
    if (wakes <= rings) {
      *sleepers_.begin()->second = true;
      sleepers_.erase(sleepers_.begin());
      woken_.notify_all();
      return true;
    }
    bell->at = Duration::max();
    const std::function<void()> ring = bell->ring;
    lock.unlock();
    ring();
    return true;
  }

  void run_until(Duration limit) {
    do {
      settle();
    } while (step(std::max(limit, uptime.load())));
    uptime = std::max(uptime.load(), limit);
  }

  /// How far a thread that waits for work must move time, if at all.
  [[nodiscard]] Duration next_wake() {
    const std::lock_guard lock(mutex_);
    Duration next = sleepers_.empty() ? Duration::max() : sleepers_.begin()->first;
    for (const Bell& bell : bells_) next = bell.is_awaited ? std::min(next, bell.at) : next;
    return next == Duration::max() ? uptime.load() : next;
  }

  void ring_all_now() {
    const std::lock_guard lock(mutex_);
    for (Bell& bell : bells_) bell.at = Duration::min();
  }

  bool sleep_for(Duration duration, const std::stop_token& stop) {
    std::atomic<bool> awake = false;
    std::unique_lock lock(mutex_);
    const auto sleeper = sleepers_.emplace(uptime.load() + duration, &awake);
    lock.unlock();  // The tracker's lock comes before the clock's.
    const auto parked = detail::WorkTracker::park([&] { return awake || stop.stop_requested(); });
    std::unique_lock sleeping(mutex_);
    if (woken_.wait(sleeping, stop, [&] { return awake.load(); })) return true;
    sleepers_.erase(sleeper);
    return false;
  }

  std::atomic<Duration> uptime{};
  std::atomic<Duration> wall_offset;

 private:
  std::mutex driving_;
  std::atomic<std::thread::id> driver_{};
  std::mutex mutex_;
  std::condition_variable_any woken_;
  std::list<Bell> bells_;
  std::multimap<Duration, std::atomic<bool>*> sleepers_;
  std::vector<Watch> watches_;
};

ManualClock::ManualClock() : ManualClock(default_start) {}
ManualClock::ManualClock(TimePoint start) : state_(std::make_unique<State>(start)) {}
ManualClock::~ManualClock() = default;

TimePoint ManualClock::now() const noexcept {
  return TimePoint(uptime() + state_->wall_offset.load());
}
Duration ManualClock::uptime() const noexcept { return state_->uptime; }

void ManualClock::advance(Duration duration) {
  if (duration < Duration::zero())
    throw Error("time only advances; use step_wall_clock to go back");
  const State::Driving driving(*state_);
  state_->run_until(uptime() + duration);
}

void ManualClock::advance_to(TimePoint time) { advance(time - now()); }

void ManualClock::suspend_for(Duration duration) {
  if (duration < Duration::zero()) throw Error("a suspend cannot be negative");
  const State::Driving driving(*state_);
  state_->run_until(uptime());
  state_->uptime = uptime() + duration;
  state_->run_until(uptime());
}

void ManualClock::step_wall_clock(Duration step) {
  const State::Driving driving(*state_);
  state_->run_until(uptime());
  state_->wall_offset = state_->wall_offset.load() + step;
  state_->ring_all_now();
  state_->run_until(uptime());
}

std::unique_ptr<Clock::Alarm> ManualClock::make_alarm(std::function<void()> ring) {
  return std::make_unique<State::BellAlarm>(*state_, std::move(ring));
}

bool ManualClock::sleep_for(Duration duration, const std::stop_token& stop) {
  if (duration <= Duration::zero() || stop.stop_requested()) return !stop.stop_requested();
  duration = std::min(duration, max_duration);
  if (!state_->is_driver()) return state_->sleep_for(duration, stop);
  state_->uptime = uptime() + duration;  // A job on an inline executor holds the timer up.
  return true;
}

void ManualClock::watch(const Watch& is_settled) { state_->watch(is_settled); }

bool ManualClock::let_time_pass(Duration limit) {
  if (state_->is_driver()) return false;
  const State::Driving driving(*state_);
  if (!state_->settled()) return false;
  const Duration until = std::max(uptime(), std::min(limit, state_->next_wake()));
  if (state_->step(until)) return true;
  state_->uptime = until;
  return false;
}

}  // namespace mainspring
