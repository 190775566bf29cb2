#pragma once

#include "store/claim.hpp"

namespace mainspring::detail::store {

/// What the parts of a store share, once it is in an App.
struct Node {
  Node(Database& database, const StoreOptions& chosen, const App& app);

  /// For what callers wait for. With one writer at a time, a second connection would gain nothing.
  Session& front() noexcept { return is_shared ? second_session : session; }

  const StoreOptions& options;
  const NodeId id;
  const bool is_shared;
  const Host host;
  /// It outlives the App, as the store may.
  const std::shared_ptr<RunEnvironment> environment = host.environment();
  const Reporter& reporter = environment->tracker.reporter;
  const std::shared_ptr<Clock> real_clock = system_clock();
  /// A database on this machine follows the App's clock, even a manual one.
  Clock& clock;
  const std::shared_ptr<Wakeup> wakeup;

  Notifier notifier{reporter};
  Outage outage{notifier};
  /// The dispatcher's. Jobs' rows change only under its lock.
  Session session;
  Session second_session;
  Lease lease;
  Lanes lanes;
  std::atomic<bool> is_claiming{false};
};

}  // namespace mainspring::detail::store
