#pragma once

#include "app/managed_object.hpp"

namespace mainspring::detail {

/// An App's staged stop, after its triggers have stopped: drain, stop hooks, post-processors. The
/// stages run on a thread of their own, so that whoever waits for them can keep the deadline.
class Shutdown {
 public:
  struct Parts {
    std::vector<std::shared_ptr<ManagedObject>> objects;
    std::vector<std::shared_ptr<PostProcessor>> processors;
  };

  /// The timeout counts from here.
  Shutdown(const Services& services, Parts parts, Duration timeout);

  /// Once, when the triggers have stopped. `helpers` runs the stages.
  void begin(Executor& helpers, Queued queued);

  /// Waits for the stages to end or the deadline to pass. Safe from several threads.
  std::optional<Overrun> wait_for_deadline();
  void wait_for_end();

 private:
  void run_stages() noexcept;
  void run_stages_if_nobody_does();
  void drain_before_hook();
  void drain();
  void refuse_queued();
  [[nodiscard]] bool has_passed(Duration share_of_timeout) const;

  const Services& services_;
  const Parts parts_;
  const Duration timeout_;
  const Duration began_;
  const std::chrono::steady_clock::time_point began_in_real_time_;
  std::atomic<bool> begun_{false}, taken_{false}, ended_{false};
  /// No thread could be started for the stages, so whoever waits runs them.
  bool unaided_ = false;
  std::mutex deadline_mutex_;

  mutable std::mutex mutex_;
  /// The hook or stage that is running, apart from jobs and calls.
  std::string doing_;
  std::optional<Overrun> overrun_;
};

/// The names of the App's jobs and methods that have work queued or running.
std::vector<std::string> pending_work(const Services& services,
                                      const std::vector<std::shared_ptr<ManagedObject>>& objects);

}  // namespace mainspring::detail
