#include "store/schedule_cache.hpp"

#include <unordered_set>

namespace mainspring::detail::store {
namespace {

using namespace std::chrono_literals;
using Purpose = Visit::Purpose;

// However busy the other nodes are, following them takes little of this one's time; and less while
// it has many claims of its own to make.
constexpr Duration pause_per_reading = 100us, pause_per_reading_when_busy = 1ms;
constexpr std::size_t many_claims = 50;
constexpr Duration fault_delay = 1min;
// A smaller step back of the database's time is noise in measuring it.
constexpr Duration clock_noise = 1s;

// Calls `take` for the first entries that are due.
template <class F>
void for_due(const JobEntry::Queue& queue, TimePoint now, std::size_t most, F take) {
  for (const auto& [time, entry] : queue) {
    if (time > now || most-- == 0) return;
    take(*entry);
  }
}

TimePoint first_of(const JobEntry::Queue& queue) {
  return queue.empty() ? never : queue.begin()->first;
}

}  // namespace

Viewpoint ScheduleCache::viewpoint(const JobEntry& entry, TimePoint now) const noexcept {
  return {node_.id,        *membership_, now, entry.row, entry.local->declared,
          entry.withdrawn, entry.held};
}

void ScheduleCache::unqueue(JobEntry& entry) {
  if (entry.queue) std::exchange(entry.queue, nullptr)->erase(entry.queue_position);
  claims_.remove(entry);
}

void ScheduleCache::requeue(JobEntry& entry, TimePoint now) {
  const auto put = [&](JobEntry::Queue& queue, TimePoint time) {
    entry.queue_position = queue.emplace(std::max(time, entry.not_before), &entry).first;
    entry.queue = &queue;
  };
  unqueue(entry);
  if (!entry.ended.empty()) return put(updates_, TimePoint());  // Before the other updates.
  const TimePoint soon(1ns);
  const bool is_leaving = entry.withdrawn && entry.held.empty();
  if (entry.row == 0 && entry.withdrawn && !is_leaving) return;
  if (entry.row == 0 || is_leaving || entry.answer || entry.wants_start_run ||
      faults_.contains(entry.name)) {
    return put(updates_, soon);
  }
  try {
    const JobRow view(entry.state, viewpoint(entry, now));
    entry.has_finished = view.has_finished();
    if (view.is_unsettled()) return put(updates_, soon);
    const TimePoint next = view.next_claim();
    if (next > now && view.question()) return put(questions_, soon);
    if (next != never) claims_.put(entry, *entry.local->lane, std::max(next, entry.not_before));
  } catch (const std::exception&) {
    put(updates_, soon);  // The visit reports it.
  }
}

void ScheduleCache::declare(std::shared_ptr<const LocalJob> local) {
  const std::lock_guard lock(mutex_);
  if (node_.host.jobs().is_cancelled(local->job)) return;
  auto found = by_name_.find(local->job.name());
  if (found == by_name_.end()) {
    auto made = std::make_shared<JobEntry>(local->job.name());
    found = by_name_.emplace(made->name, made).first;
    ++unseen_;
  }
  JobEntry& entry = *found->second;
  entry.withdrawn = false;
  if (!entry.local || node_.host.jobs().is_cancelled(entry.local->job)) {
    entry.wants_start_run = local->declared.policy.options.run_at_start;
    entry.was_finished = false;
  }
  entry.local.swap(local);
  entry.answer.reset();
  requeue(entry, node_.lease.now());
}

void ScheduleCache::withdraw(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = by_name_.find(name);
  if (found == by_name_.end() || !node_.host.jobs().is_cancelled(found->second->local->job)) return;
  JobEntry& entry = *found->second;
  entry.withdrawn = true;
  entry.wants_start_run = false;
  entry.not_before = {};
  requeue(entry, node_.lease.now());
}

void ScheduleCache::invalidate(RowId row, TimePoint changed) {
  if (changed_at_.insert_or_assign(row, changed).second) stale_rows_.push_back(row);
}

void ScheduleCache::invalidate(const std::optional<Notification>& notification) {
  const std::lock_guard lock(mutex_);
  if (notification) {
    // A row that is not known here may be one whose first visit is being merged.
    const TimePoint now = node_.lease.now();
    for (const RowId row : notification->jobs) invalidate(row, now);
  } else {
    for (const auto& [row, entry] : by_row_) invalidate(row, {});
  }
}

void ScheduleCache::complete(JobStatus& status) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_name_.find(status.name);
  if (found == by_name_.end()) return;
  try {
    JobRow(found->second->state, viewpoint(*found->second, node_.lease.now())).complete(status);
  } catch (const std::exception& error) {
    status.last_error = error.what();
  }
}

void ScheduleCache::check(Health& health) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, fault] : faults_) health.add({Health::Level::degraded, name, fault});
}

bool ScheduleCache::has(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  return by_name_.contains(name);
}

bool ScheduleCache::has_seen_all() const {
  const std::lock_guard lock(mutex_);
  return unseen_ == 0;
}

bool ScheduleCache::holds_runs() const {
  const std::lock_guard lock(mutex_);
  return held_ != 0;
}

void ScheduleCache::clear() noexcept {
  std::unique_lock lock(mutex_);
  const auto entries = std::exchange(by_name_, {});
  by_row_.clear();
  updates_.clear();
  questions_.clear();
  claims_ = {};
  unseen_ = 0;
  lock.unlock();
}

std::vector<Question> ScheduleCache::questions() {
  std::vector<Question> all;
  const std::lock_guard lock(mutex_);
  const TimePoint now = node_.lease.now();
  for_due(questions_, now, batch_size, [&](JobEntry& entry) {
    all.push_back({entry.shared_from_this(),
                   entry.local,
                   JobRow(entry.state, viewpoint(entry, now)).question().value(),
                   {{}, entry.state.planned, entry.state.recorded}});
  });
  return all;
}

void ScheduleCache::answer(const Question& question, bool succeeded) {
  const std::lock_guard lock(mutex_);
  JobEntry& entry = *question.entry;
  if (entry.queue != &questions_ || entry.local != question.local) return;
  const TimePoint now = node_.lease.now();
  const Duration wait = entry.trigger_backoff.after(succeeded);
  succeeded ? void(entry.answer = question.answer) : void(entry.not_before = now + wait);
  requeue(entry, now);
}

TimePoint ScheduleCache::next_visit() {
  const std::lock_guard lock(mutex_);
  const TimePoint now = node_.lease.now();
  const TimePoint next = std::min(first_of(updates_), stale_rows_.empty() ? never : next_reading_);
  if (!node_.is_claiming) return next;
  return std::min({next, first_of(questions_), claims_.next_opening(now)});
}

void ScheduleCache::note_end(JobEntry& entry, JobEntry::Ended ended) {
  const std::lock_guard lock(mutex_);
  entry.ended.push_back(std::move(ended));
  entry.not_before = {};
  requeue(entry, {});
}

Visit ScheduleCache::visit_of(JobEntry& entry, Purpose purpose) {
  return {entry.shared_from_this(), purpose,      entry.local, entry.withdrawn,
          entry.wants_start_run,    entry.answer, entry.row};
}

void ScheduleCache::follow_cluster(TimePoint now) {
  const bool went_back = now < std::exchange(latest_time_, now) - clock_noise;
  const std::shared_ptr<const Membership> membership = node_.lease.membership();
  if (std::exchange(membership_, membership) == membership && !went_back) return;
  next_reading_ = {};
  for (const auto& [name, entry] : by_name_) {
    if (went_back) entry->not_before = {};
    requeue(*entry, now);
  }
}

std::vector<Visit> ScheduleCache::plan() {
  const std::lock_guard lock(mutex_);
  const TimePoint now = node_.lease.now();
  follow_cluster(now);
  std::vector<Visit> visits;
  visits.reserve(std::min(updates_.size(), batch_size) + last_claims_);
  for_due(updates_, now, 2 * batch_size,
          [&](JobEntry& entry) { visits.push_back(visit_of(entry, Purpose::update)); });
  const std::size_t updates = visits.size();
  if (node_.is_claiming) plan_claims(visits, now);
  last_claims_ = visits.size() - updates;
  if (!stale_rows_.empty() && now >= next_reading_) plan_readings(visits, now);
  return visits;
}

// The lane that has waited longest goes first, and shares the batch with the others.
void ScheduleCache::plan_claims(std::vector<Visit>& visits, TimePoint now) {
  const auto openings = claims_.openings(now, batch_size);
  std::size_t left = batch_size, lanes_left = openings.size();
  for (const auto& [line, room] : openings) {
    const std::size_t share = (left + lanes_left - 1) / lanes_left;
    left -= plan_claims(visits, *line, now, std::min(share, room));
    --lanes_left;
  }
}

std::size_t ScheduleCache::plan_claims(std::vector<Visit>& visits, const JobEntry::Queue& queue,
                                       TimePoint now, std::size_t most) {
  std::size_t count = 0;
  for (auto next = queue.begin(); count < most && next != queue.end() && next->first <= now;) {
    const auto [time, entry] = *next++;
    const auto notification = changed_at_.find(entry->row);
    if (notification != changed_at_.end() && time < notification->second &&
        notification->second <= now) {
      // Another node has probably taken that slot, so jobs that are surely due go first.
      claims_.put(*entry, *entry->local->lane, notification->second);
      continue;
    }
    visits.push_back(visit_of(*entry, Purpose::claim));
    ++count;
  }
  return count;
}

void ScheduleCache::plan_readings(std::vector<Visit>& visits, TimePoint now) {
  std::unordered_set<RowId> planned;
  for (const Visit& visit : visits) planned.insert(visit.row);
  next_reading_ = now;
  for (std::size_t left = batch_size; left != 0 && !stale_rows_.empty(); stale_rows_.pop_front()) {
    const RowId row = stale_rows_.front();
    changed_at_.erase(row);
    const auto found = by_row_.find(row);
    if (found == by_row_.end() || planned.contains(row)) continue;
    visits.push_back(visit_of(*found->second, Purpose::read));
    next_reading_ += last_claims_ < many_claims ? pause_per_reading : pause_per_reading_when_busy;
    --left;
  }
}

std::optional<Visit> ScheduleCache::plan(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return {};
  return visit_of(*found->second, Purpose::update);
}

void ScheduleCache::set_row(JobEntry& entry, RowId row) {
  if (entry.row == row) return;
  by_row_.erase(std::exchange(entry.row, row));
  if (row != 0) by_row_[row] = &entry;
}

std::vector<std::string> ScheduleCache::merge(std::span<Visit> visits) {
  std::vector<std::string> new_faults;
  const std::lock_guard lock(mutex_);
  const TimePoint now = node_.lease.now();
  for (Visit& visit : visits) {
    const std::string& name = visit.entry->name;
    if (visit.fault.empty()) {
      faults_.erase(name);
    } else if (faults_.insert_or_assign(name, "cannot run: " + visit.fault).second) {
      new_faults.push_back(name + " cannot run: " + visit.fault);
    }
    merge(visit, now);
  }
  return new_faults;
}

void ScheduleCache::merge(Visit& visit, TimePoint now) {
  JobEntry& entry = *visit.entry;
  set_row(entry, visit.row);
  if (visit.state) {
    entry.state = std::move(*visit.state);
  } else if (visit.fault.empty()) {
    invalidate(entry.row, {});  // Another node has it locked, or it has been purged.
  }
  entry.paused = entry.state.paused;
  const bool is_faulty = !visit.fault.empty();
  if ((is_faulty || !entry.state.declarations.empty() || visit.withdrawn) &&
      !std::exchange(entry.is_seen, true)) {
    if (--unseen_ == 0) announce_progress();
  }

  if (is_faulty) {
    entry.not_before = now + fault_delay;
  } else if (visit.purpose != Purpose::read) {
    entry.not_before = visit.has_changed ? TimePoint() : now + lock_delay;
  }
  if (visit.was_updated) {
    for (const JobEntry::Ended& ended : std::exchange(entry.ended, {})) {
      held_ -= std::erase(entry.held, ended.token);
      if (ended.ending.kind == Ending::Kind::unstarted) entry.not_before = now + refusal_delay;
    }
    if (visit.answer) entry.answer.reset();
    if (visit.wants_start_run) entry.wants_start_run = false;
  }
  if (visit.claimed) {
    entry.held.push_back(visit.claimed->token);
    ++held_;
  }

  const bool has_left = visit.withdrawn && entry.withdrawn && (visit.was_updated || is_faulty);
  if (!has_left || !entry.held.empty()) {
    requeue(entry, now);
    if (std::exchange(entry.was_finished, entry.has_finished) != entry.has_finished)
      visit.has_finished = entry.has_finished;
    return;
  }
  unqueue(entry);
  set_row(entry, 0);
  faults_.erase(entry.name);
  by_name_.erase(entry.name);
}

}  // namespace mainspring::detail::store
