#pragma once

#include "store/outage.hpp"
#include "store/session.hpp"

#include <thread>

namespace mainspring::detail::store {

/// How long to wait before trying a database that has failed.
Duration retry_delay(const StoreOptions& options) noexcept;

/// This node's membership, on which all its claims depend, and what it knows of the cluster: the
/// time, the other nodes and their notifications. Thread-safe.
///
/// With a shared database it has a thread and a connection of its own, so that nothing delays a
/// renewal. It gives up a little before other nodes may take over, whatever that thread is doing.
class Lease {
 public:
  /// Called with what others have changed, or with nothing if that may have been anything.
  using Listener = std::function<void(const std::optional<Notification>&)>;

  Lease(Database& database, const StoreOptions& options, NodeId self, Clock& clock,
        Notifier& notifier, Outage& outage);

  /// Throws Error if a database that is not shared fails.
  void start(Session& session, Listener listener);
  void stop(Session& session) noexcept;

  /// Stands for one unbroken stretch of the lease, and is stopped when that ends.
  [[nodiscard]] std::stop_token term() const;
  /// Asks a run to stop when its term ends.
  [[nodiscard]] auto stopper(std::stop_source run) const {
    return [&notifier = notifier_, run] { notifier.request_stop(run); };
  }
  /// Takes no lock.
  [[nodiscard]] bool holds(const std::stop_token& term) const noexcept;

  /// By the database's clock, and never ahead of it. Takes no lock.
  [[nodiscard]] TimePoint now() const noexcept;
  /// The same pointer for as long as the nodes are the same.
  [[nodiscard]] std::shared_ptr<const Membership> membership() const;
  /// Reads the membership, and learns from it.
  Membership read_membership(Tables& tables);

 private:
  void heartbeat(const std::stop_token& stop) noexcept;
  void listen_and_renew(Tables& tables, const std::stop_token& stop);
  void renew(Tables& tables);
  void evict_expired(Tables& tables);
  void watch_expiry();
  void lose();

  const StoreOptions& options_;
  const NodeId self_;
  const bool is_shared_;
  Clock& clock_;
  Notifier& notifier_;
  Outage& outage_;
  Session session_;
  Listener listener_;

  /// In uptime.
  std::atomic<Duration> expires_{Duration::min()};
  /// The database's clock less the uptime.
  std::atomic<Duration> offset_;
  /// In uptime, and for the thread alone.
  std::optional<Duration> renewed_;
  Duration forgives_until_ = Duration::min();

  mutable std::mutex mutex_;
  std::stop_source term_;
  std::shared_ptr<const Membership> membership_ = std::make_shared<Membership>();
  Duration membership_read_at_ = Duration::min();

  std::unique_ptr<Clock::Alarm> alarm_;
  std::jthread thread_;
};

}  // namespace mainspring::detail::store
