#include <mainspring/job.hpp>

#include "schedule/scheduler.hpp"

#include <array>

namespace mainspring {
namespace {

template <class Enum, class... Names>
std::string_view name_of(Enum value, Names... names) noexcept {
  return std::array<std::string_view, sizeof...(names)>{names...}[static_cast<std::size_t>(value)];
}

}  // namespace

std::string_view to_string(JobState state) noexcept {
  return name_of(state, "scheduled", "running", "paused", "finished", "cancelled");
}
std::string_view to_string(RunResult result) noexcept {
  return name_of(result, "succeeded", "failed", "timed_out");
}
std::string_view to_string(SkipReason reason) noexcept {
  return name_of(reason, "still_running", "misfire", "excluded", "rejected", "stopped");
}
std::string_view to_string(JobEvent::Kind kind) noexcept {
  return name_of(kind, "started", "finished", "failed", "skipped", "late", "timed_out");
}

Job::Job(std::shared_ptr<detail::Scheduler> scheduler, detail::JobRecord& record) noexcept
    : scheduler_(std::move(scheduler)), record_(&record) {}

Job::Job(const Job& other) noexcept : scheduler_(other.scheduler_), record_(other.record_) {
  if (!scheduler_) return;
  const std::lock_guard lock(scheduler_->lock_);
  ++record_->pins;
}

Job::Job(Job&& other) noexcept = default;

Job& Job::operator=(Job other) noexcept {
  scheduler_.swap(other.scheduler_);
  std::swap(record_, other.record_);
  return *this;
}

Job::~Job() {
  if (!scheduler_) return;
  const std::lock_guard lock(scheduler_->lock_);
  scheduler_->unpin(*record_);
}

const std::string& Job::name() const noexcept { return record_->name; }
JobStatus Job::status() const { return scheduler_->status(*record_); }
bool Job::pause() const { return scheduler_->set_paused(*record_, true); }
bool Job::resume() const { return scheduler_->set_paused(*record_, false); }
bool Job::run_now() const { return scheduler_->run_now(*record_); }
void Job::purge() const { scheduler_->purge(*record_); }

bool Job::reschedule(Trigger trigger) const {
  return scheduler_->reschedule(*record_, std::move(trigger));
}

void Job::cancel() const {
  const Job self = *this;  // The job's body may own this handle, and is about to be destroyed.
  std::unique_lock lock(self.scheduler_->lock_);
  self.scheduler_->cancel(lock, *self.record_);
}

void Job::cancel_and_wait() const {
  const Job self = *this;
  self.cancel();
  self.scheduler_->wait_until_ended(self);
}

}  // namespace mainspring
