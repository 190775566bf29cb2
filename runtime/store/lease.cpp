#include "store/lease.hpp"

#include "app/host.hpp"

namespace mainspring::detail::store {

Duration retry_delay(const StoreOptions& options) noexcept {
  return std::min<Duration>(options.lease / 10, std::chrono::seconds(1));
}

Lease::Lease(Database& database, const StoreOptions& options, NodeId self, Clock& clock,
             Notifier& notifier, Outage& outage)
    : options_(options),
      self_(self),
      is_shared_(database.is_shared()),
      clock_(clock),
      notifier_(notifier),
      outage_(outage),
      // A connection that has gone silent is replaced in time for a second try.
      session_(database, options, self, std::min(options.timeout, options.lease / 3)),
      offset_(clock.now().time_since_epoch() - clock.uptime()) {}

void Lease::start(Session& session, Listener listener) {
  listener_ = std::move(listener);
  if (is_shared_) {
    alarm_ = clock_.make_alarm([this] { watch_expiry(); });
    thread_ = std::jthread([this](const std::stop_token& stop) { heartbeat(stop); });
    return;
  }
  session.transact([&](Tables& tables) {
    for (const Membership::Member& dead : tables.read_membership().members) tables.remove(dead.id);
    tables.join();
    read_membership(tables);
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
  try {
    session.transact([&](Tables& tables) {
      tables.remove(self_);
      tables.notify({.nodes = true});
    });
  } catch (const std::exception& error) {
    notifier_.log(LogLevel::warning, std::string("the lease is left to expire: ") + error.what());
  }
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

std::shared_ptr<const Membership> Lease::membership() const {
  const std::lock_guard lock(mutex_);
  return membership_;
}

Membership Lease::read_membership(Tables& tables) {
  const Duration asked = clock_.uptime();
  Membership membership = tables.read_membership();
  const Duration time = membership.now.time_since_epoch();
  const Duration lowest = time - clock_.uptime(), highest = time - asked;

  std::unique_lock lock(mutex_);
  if (asked < membership_read_at_) return membership;
  membership_read_at_ = asked;
  if (offset_.load() < lowest || offset_.load() > highest) offset_ = lowest;
  if (std::ranges::equal(membership.members, membership_->members, {}, &Membership::Member::id,
                         &Membership::Member::id)) {
    return membership;
  }
  membership_ = std::make_shared<Membership>(membership);
  lock.unlock();
  if (listener_) listener_(Notification{.nodes = true});
  return membership;
}

void Lease::heartbeat(const std::stop_token& stop) noexcept {
  name_this_thread("mainspring-keep");
  const Scoped own(this_thread.is_timer, true);
  while (!stop.stop_requested()) {
    try {
      Session::Lock(session_).run([&](Tables& tables) { listen_and_renew(tables, stop); });
    } catch (const std::exception& error) {
      outage_.begin(Outage::Witness::lease, error.what());
      clock_.sleep_for(retry_delay(options_), stop);
    }
  }
  session_.close();
}

void Lease::listen_and_renew(Tables& tables, const std::stop_token& stop) {
  tables.listen();
  listener_(std::nullopt);
  for (Duration next_renewal = Duration::min(); !stop.stop_requested();) {
    if (const Duration now = clock_.uptime(); now >= next_renewal) {
      next_renewal = now + options_.lease / 3;
      renew(tables);
      evict_expired(tables);
      outage_.end(Outage::Witness::lease);
    }
    for (const Notification& notification :
         tables.wait_for_notifications(next_renewal - clock_.uptime(), stop)) {
      if (notification.nodes) read_membership(tables);
      listener_(notification);
    }
  }
}

void Lease::renew(Tables& tables) {
  const Duration asked = clock_.uptime();
  const bool was_listed = tables.renew();
  if (!was_listed || clock_.uptime() >= expires_.load()) lose();
  if (!was_listed) {
    tables.join();
    tables.notify({.nodes = true});
  }
  // If the database was away, the others could not renew either.
  if (renewed_ && asked - *renewed_ > options_.lease / 2) {
    forgives_until_ = asked + options_.lease / 2;
  }
  renewed_ = asked;
  const Duration expires = asked + options_.lease - options_.lease / 10;
  const bool is_new_term = expires_.exchange(expires) == Duration::min();
  alarm_->set(expires);
  if (is_new_term) listener_(Notification{});
}

void Lease::evict_expired(Tables& tables) {
  const Membership membership = read_membership(tables);
  if (clock_.uptime() < forgives_until_) return;
  for (const auto& [id, node, expires] : membership.members) {
    if (id == self_ || expires >= membership.now || !tables.evict(id)) continue;
    tables.notify({.nodes = true});
    read_membership(tables);
    notifier_.log(LogLevel::warning, "node " + node.name + " has been silent since " +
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
  notifier_.log(LogLevel::warning,
                "this node has lost its lease; its runs are asked to stop, and will start again");
}

}  // namespace mainspring::detail::store
