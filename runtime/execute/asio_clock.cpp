#include <mainspring/asio.hpp>
#include "base/steady_wait.hpp"
#include "execute/this_thread.hpp"

#include <boost/asio/steady_timer.hpp>

#include <ctime>
#include <mutex>
#include <thread>

namespace mainspring {
namespace detail {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

// Asio's timers see neither a step of the wall clock nor a suspend, so no wait is longer than this.
constexpr Duration longest_wait = 950ms;

Duration boot_time() noexcept {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

/// One wait is always pending. Other threads only cancel it, and the loop starts the next one with
/// memory that Asio recycles, so setting an alarm allocates nothing.
class LoopTimer : public std::enable_shared_from_this<LoopTimer> {
 public:
  LoopTimer(asio::io_context& loop, std::function<void()> ring)
      : ring_(std::move(ring)), timer_(std::in_place, loop) {}

  void start() {
    const std::lock_guard lock(mutex_);
    wait();
  }

  void set(Duration uptime) noexcept {
    const std::lock_guard lock(mutex_);
    wanted_ = uptime;
    if (uptime >= expires_) return;
    expires_ = Duration::min();
    timer_->cancel();
  }

  void close() noexcept {
    const std::lock_guard lock(mutex_);
    timer_.reset();
  }

 private:
  void wait() {
    if (wanted_ == Duration::max()) {
      expires_ = Duration::max();
      timer_->expires_at(asio::steady_timer::time_point::max());
    } else {
      const Duration now = boot_time();
      expires_ = std::min(wanted_, now + longest_wait);
      timer_->expires_after(expires_ - now);
    }
    timer_->async_wait([self = shared_from_this()](boost::system::error_code cancelled) {
      self->on_wake(static_cast<bool>(cancelled));
    });
  }

  void on_wake(bool cancelled) {
    std::unique_lock lock(mutex_);
    if (timer_ && (!cancelled || wanted_ <= boot_time())) {
      wanted_ = Duration::max();
      expires_ = Duration::min();
      lock.unlock();
      ring_();
      lock.lock();
    }
    if (timer_) wait();
  }

  const std::function<void()> ring_;
  std::mutex mutex_;
  std::optional<asio::steady_timer> timer_;
  Duration wanted_ = Duration::max();
  /// When the pending wait ends; Duration::min() if the loop is about to look at `wanted_` anyway.
  Duration expires_ = Duration::min();
};

class AsioAlarm final : public Clock::Alarm {
 public:
  AsioAlarm(asio::io_context* loop, std::function<void()> ring)
      : own_loop_(loop ? nullptr : std::make_unique<asio::io_context>(1)),
        timer_(std::make_shared<LoopTimer>(loop ? *loop : *own_loop_, std::move(ring))) {
    timer_->start();
    if (loop) return;
    try {
      thread_ = std::thread([this] {
        name_this_thread("mainspring-time");
        own_loop_->run();
      });
    } catch (...) {
      timer_->close();
      throw;
    }
  }

  ~AsioAlarm() override {
    timer_->close();
    if (thread_.joinable()) thread_.join();
  }

  void set(Duration uptime) noexcept override { timer_->set(uptime); }

 private:
  std::unique_ptr<asio::io_context> own_loop_;
  std::shared_ptr<LoopTimer> timer_;
  std::thread thread_;
};

class AsioClock final : public Clock {
 public:
  AsioClock() = default;
  explicit AsioClock(asio::io_context& loop)
      : loop_(&loop), adopted_(adopt_loop([executor = loop.get_executor()] {
          return executor.running_in_this_thread();
        })) {}

  [[nodiscard]] TimePoint now() const noexcept override { return std::chrono::system_clock::now(); }
  [[nodiscard]] Duration uptime() const noexcept override { return boot_time(); }
  [[nodiscard]] Duration granularity() const noexcept override { return 250us; }

  std::unique_ptr<Alarm> make_alarm(std::function<void()> ring) override {
    return std::make_unique<AsioAlarm>(loop_, std::move(ring));
  }

  bool sleep_for(Duration duration, const std::stop_token& stop) override {
    std::mutex mutex;
    std::condition_variable woken;
    const std::stop_callback wake(stop, [&] {
      const std::lock_guard sleeper_is_asleep(mutex);
      woken.notify_one();
    });
    std::unique_lock lock(mutex);
    const auto end = std::chrono::steady_clock::now() + std::clamp(duration, 0ns, max_duration);
    return !wait_steadily(woken, lock, end, [&] { return stop.stop_requested(); });
  }

 private:
  asio::io_context* loop_ = nullptr;
  std::shared_ptr<void> adopted_;
};

}  // namespace
}  // namespace detail

std::shared_ptr<Clock> system_clock() { return std::make_shared<detail::AsioClock>(); }

std::shared_ptr<Clock> on(boost::asio::io_context& loop) {
  return std::make_shared<detail::AsioClock>(loop);
}

}  // namespace mainspring
