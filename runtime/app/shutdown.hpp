#pragma once

#include "app/wind_down.hpp"

namespace mainspring::detail {

using Processors = std::vector<std::shared_ptr<PostProcessor>>;

/// An App's one stop: triggers, objects, post-processors. The waiting stages run on a thread of
/// their own, so that whoever waits for them can keep the deadline. Thread-safe.
class Shutdown {
 public:
  /// The timeout counts from here.
  Shutdown(const Services& services, Objects objects, Processors processors, Duration timeout);

  /// Once. `helpers` runs the stages.
  void begin(Executor& helpers, Queued queued);

  /// Waits for the stages to end or the deadline to pass.
  std::optional<Overrun> wait_for_deadline();
  void wait_for_end();

 private:
  enum class Stage { beginning, unaided, draining, ended };

  void run_stages() noexcept;
  void enter_stage(const std::string& name);
  void refuse_queued();

  const Services& services_;
  const Objects objects_;
  const Processors processors_;
  const Duration timeout_;
  const Deadline deadline_;
  /// It is `unaided` if no thread could be started for the stages, so that whoever waits runs them.
  std::atomic<Stage> stage_{Stage::beginning};
  std::once_flag deadline_kept_;
  std::optional<Overrun> overrun_;

  std::mutex mutex_;
  /// The hook or stage that is running, apart from jobs and calls.
  std::string doing_;
};

/// The names of the App's jobs and methods that have work queued or running.
std::vector<std::string> pending_work(const Services& services, const Objects& objects);

}  // namespace mainspring::detail
