#include "store/lease.hpp"

#include "execute/this_thread.hpp"

namespace mainspring::detail::store {

Duration retry_delay(const StoreOptions& options) noexcept {
  return std::min<Duration>(options.lease / 10, std::chrono::seconds(1));
}

Lease::Lease(Database& database, const StoreOptions& options, NodeId self, Clock& clock,
             const Reporter& reporter, Outage& outage)
    : options_(options),
      self_(self),
      is_shared_(database.is_shared()),
      clock_(clock),
      reporter_(reporter),
      outage_(outage),
      // A connection that has gone silent is replaced in time for a second try.
      session_(database, options, self, std::min(options.timeout, options.lease / 3)),
      offset_(clock.now().time_since_epoch() - clock.uptime()) {}

void Lease::start(Session& session, Listener listener) {
  listener_ = std::move(listener);
  if (is_shared_) {
    alarm_ = clock_.make_alarm([this] { watch_expiry(); });
    thread_ = std::jthread([this](const std::stop_token& stop) { keep(stop); });
    return;
  }
  session.transact([&](Tables& tables) {
    for (const Roll::Member& dead : tables.call_roll().members) tables.remove(dead.id);
    tables.join();
    call_roll(tables);
  });
  expires_ = Duration::max();
}

void Lease::stop(Session& session) noexcept {
  thread_ = {};
  const bool is_held = expires_.exchange(Duration::min()) != Duration::min();
  std::unique_lock lock(mutex_);
  const auto alarm = std::move(alarm_);
  lock.unlock();
  if (!is_held || outage_.cause()) return;  // It expires by itself.
  reporter_.guard("the store", [&] {
    session.transact([&](Tables& tables) {
      tables.remove(self_);
      tables.tell({.nodes = true});
    });
  });
}

std::stop_token Lease::term() const {
  const std::lock_guard lock(mutex_);
  return term_.get_token();
}

bool Lease::holds(const std::stop_token& term) const noexcept {
  return clock_.uptime() < expires_.load() && !term.stop_requested();
}

TimePoint Lease::now() const noexcept {
  return is_shared_ ? TimePoint(clock_.uptime() + offset_.load()) : clock_.now();
}

std::shared_ptr<const Roll> Lease::roll() const {
  const std::lock_guard lock(mutex_);
  return roll_;
}

Roll Lease::call_roll(Tables& tables) {
  const Duration asked = clock_.uptime();
  Roll roll = tables.call_roll();
  const Duration time = roll.now.time_since_epoch();
  const Duration lowest = time - clock_.uptime(), highest = time - asked;

  std::unique_lock lock(mutex_);
  if (asked < roll_called_) return roll;
  roll_called_ = asked;
  if (offset_.load() < lowest || offset_.load() > highest) offset_ = lowest;
  if (std::ranges::equal(roll.members, roll_->members, {}, &Roll::Member::id, &Roll::Member::id)) {
    return roll;
  }
  roll_ = std::make_shared<Roll>(roll);
  lock.unlock();
  if (listener_) listener_(News{.nodes = true});
  return roll;
}

void Lease::keep(const std::stop_token& stop) noexcept {
  name_this_thread("mainspring-keep");
  const Scoped own(this_thread.is_timer, true);
  while (!stop.stop_requested()) {
    try {
      Session::Turn(session_).run([&](Tables& tables) { stay(tables, stop); });
    } catch (const std::exception& error) {
      outage_.begin(Outage::Witness::lease, error.what());
      clock_.sleep_for(retry_delay(options_), stop);
    }
  }
  session_.close();
}

void Lease::stay(Tables& tables, const std::stop_token& stop) {
  tables.listen();
  listener_(std::nullopt);
  for (Duration next_renewal = Duration::min(); !stop.stop_requested();) {
    if (const Duration now = clock_.uptime(); now >= next_renewal) {
      next_renewal = now + options_.lease / 3;
      renew(tables);
      expel_the_silent(tables);
      outage_.end(Outage::Witness::lease);
    }
    for (const News& news : tables.wait_for_news(next_renewal - clock_.uptime(), stop)) {
      if (news.nodes) call_roll(tables);
      listener_(news);
    }
  }
}

void Lease::renew(Tables& tables) {
  const Duration asked = clock_.uptime();
  const bool was_listed = tables.renew();
  if (!was_listed || clock_.uptime() >= expires_.load()) lose();
  if (!was_listed) {
    tables.join();
    tables.tell({.nodes = true});
  }
  // If the database was away, the others could not renew either.
  if (renewed_ && asked - *renewed_ > options_.lease / 2) {
    forgives_until_ = asked + options_.lease / 2;
  }
  renewed_ = asked;
  const Duration expires = asked + options_.lease - options_.lease / 10;
  const bool is_new_term = expires_.exchange(expires) == Duration::min();
  alarm_->set(expires);
  if (is_new_term) listener_(News{});
}

void Lease::expel_the_silent(Tables& tables) {
  const Roll roll = call_roll(tables);
  if (clock_.uptime() < forgives_until_) return;
  for (const auto& [id, node, expires] : roll.members) {
    if (id == self_ || expires >= roll.now || !tables.expel(id)) continue;
    tables.tell({.nodes = true});
    call_roll(tables);
    reporter_.log(LogLevel::warning, "node " + node.name + " has been silent since " +
                                         format_instant(node.last_seen) +
                                         "; its runs start again elsewhere");
  }
}

void Lease::watch_expiry() {
  const Scoped own(this_thread.is_timer, true);
  std::unique_lock lock(mutex_);
  if (!alarm_) return;
  if (const Duration expires = expires_; clock_.uptime() < expires) return alarm_->set(expires);
  lock.unlock();
  lose();
}

void Lease::lose() {
  std::unique_lock lock(mutex_);
  if (expires_.exchange(Duration::min()) == Duration::min()) return;
  std::stop_source ended = std::exchange(term_, {});
  lock.unlock();
  ended.request_stop();
  reporter_.log(LogLevel::warning,
                "this node has lost its lease; its runs are asked to stop, and will start again");
}

}  // namespace mainspring::detail::store
