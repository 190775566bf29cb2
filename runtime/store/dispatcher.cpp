#include "store/dispatcher.hpp"

#include "app/host.hpp"

namespace mainspring::detail::store {

void Dispatcher::start() {
  alarm_ = node_.clock.make_alarm([wakeup = node_.wakeup] { wakeup->ring(); });
  is_settled_ = std::make_shared<std::function<bool()>>(
      [wakeup = node_.wakeup] { return wakeup->has_slept(); });
  node_.clock.watch(is_settled_);
  node_.wakeup->open();
  try {
    thread_ = std::thread([this] { run(); });
  } catch (...) {
    node_.wakeup->close();
    throw;
  }
}

void Dispatcher::stop() noexcept {
  is_stopping_ = true;
  node_.wakeup->ring();
  if (thread_.joinable()) thread_.join();
  node_.wakeup->close();
  alarm_.reset();
  is_settled_.reset();
}

void Dispatcher::run() noexcept {
  name_this_thread("mainspring-disp");
  const Scoped own(this_thread.is_timer, true);
  Duration not_before = Duration::min();
  while (!is_stopping_) {
    Duration wake = not_before;
    if (node_.clock.uptime() >= not_before) {
      const std::optional<TimePoint> next = work();
      if (!next) {
        wake = not_before = node_.clock.uptime() + retry_delay(node_.options);
      } else if (const Duration wait = *next - node_.lease.now(); wait > Duration::zero()) {
        wake = *next == never ? Duration::max() : node_.clock.uptime() + wait;
      } else {
        continue;
      }
    }
    alarm_->set(wake);
    node_.wakeup->wait();
  }
  finish();
}

std::optional<TimePoint> Dispatcher::work() noexcept {
  if (!node_.lease.holds(node_.lease.term())) return never;
  try {
    // Jobs and calls may compete for one executor.
    calls_first_ = !calls_first_;
    if (calls_first_) calls_.work();
    jobs_.work();
    if (!calls_first_) calls_.work();
    sweeper_.work();
    node_.outage.end(Outage::Witness::dispatcher);
    return std::min(
        {shed_claims(), jobs_.cache.next_visit(), calls_.next_visit(), sweeper_.next_visit()});
  } catch (const std::exception& error) {
    node_.outage.begin(Outage::Witness::dispatcher, error.what());
    calls_.invalidate(std::nullopt);
    return std::nullopt;
  }
}

// What this node cannot start after all, another may.
TimePoint Dispatcher::shed_claims() {
  const Duration lease = node_.options.lease;
  if (!node_.is_claiming) {
    node_.lanes.shed({}, {});
  } else if (node_.lease.membership()->members.size() < 2) {
    node_.lanes.shed(Duration::max(), Duration::max());
  } else if (node_.lanes.shed(lease / 10, lease)) {
    return node_.lease.now() + lease / 10;
  }
  return never;
}

void Dispatcher::finish() noexcept {
  Clock& clock = *node_.real_clock;
  const Duration give_up = clock.uptime() + node_.options.timeout;
  const auto holds_any = [&] { return jobs_.cache.holds_runs() || calls_.holds_calls(); };
  while (holds_any() && clock.uptime() < give_up) {
    work();
    if (holds_any()) clock.sleep_for(lock_delay);
  }
  if (!holds_any()) return;
  node_.reporter.log(LogLevel::error,
                     "the ends of some runs or calls could not be stored; they will run again");
}

}  // namespace mainspring::detail::store
