#include "admin/recorder.hpp"

#include "app/host.hpp"

#include <algorithm>

namespace mainspring::detail::admin {
namespace {

using Kind = JobEvent::Kind;

/// How often a full shard looks for the histories of jobs that are gone.
constexpr Duration sweep_period = std::chrono::seconds(10);

void count(Totals& totals, const JobEvent& event) noexcept {
  if (event.kind == Kind::started) totals.lateness.add(event.lateness);
  if (event.kind == Kind::finished || event.kind == Kind::failed || event.kind == Kind::postponed) {
    totals.duration.add(event.duration);
  }
  if (event.kind == Kind::failed) ++totals.failures;
  if (event.kind == Kind::timed_out) ++totals.timeouts;
  if (event.kind == Kind::skipped) {
    totals.skipped[static_cast<std::size_t>(event.reason)] +=
        static_cast<std::uint64_t>(event.skipped);
  }
}

void note(History& history, const JobEvent& event) {
  PastRun fresh{.scheduled = event.scheduled_time,
                .started = event.time - event.duration,
                .attempt = event.attempt};
  if (event.kind == Kind::started) return history.add(fresh);

  PastRun* known = history.find_running(event.scheduled_time, event.attempt);
  // A run's end can overtake the news of its timeout, which must not bring it back to life.
  if (!known && event.kind == Kind::timed_out) return;
  PastRun& run = known ? *known : fresh;
  if (event.kind == Kind::timed_out) {
    run.result = RunResult::timed_out;
    return;
  }
  run.duration = event.duration;
  const bool timed_out = known && known->result == RunResult::timed_out;
  run.result = event.error                     ? RunResult::failed
               : timed_out                     ? RunResult::timed_out
               : event.kind == Kind::postponed ? RunResult::postponed
                                               : RunResult::succeeded;
  if (!known) history.add(fresh);
}

template <class Counts>
void add_to(Counts& sum, const Counts& part) {
  std::ranges::transform(sum, part, sum.begin(), std::plus());
}

void add_to(Histogram& sum, const Histogram& part) {
  add_to(sum.counts, part.counts);
  sum.sum += part.sum;
}

}  // namespace

std::size_t History::index_of_latest(std::size_t age) const noexcept {
  return (added_ - 1 - age) % max_runs;
}

void History::add(const PastRun& run) {
  if (runs_.size() < max_runs) runs_.emplace_back();
  runs_[added_++ % max_runs] = run;
}

PastRun* History::find_running(TimePoint scheduled, int attempt) noexcept {
  for (std::size_t age = 0; age < runs_.size(); ++age) {
    PastRun& run = runs_[index_of_latest(age)];
    if (!run.duration && run.scheduled == scheduled && run.attempt == attempt) return &run;
  }
  return nullptr;
}

void History::add_error(std::string_view message, TimePoint time) {
  PastError error{abridge(message, max_error_bytes), time};
  const auto same = std::ranges::find(errors_, error.message, &PastError::message);
  if (same != errors_.end()) {
    error.count += same->count;
    errors_.erase(same);
  }
  if (errors_.size() == max_errors) errors_.pop_back();
  errors_.insert(errors_.begin(), std::move(error));
}

std::vector<PastRun> History::runs() const {
  std::vector<PastRun> latest_first(runs_.size());
  for (std::size_t age = 0; age < runs_.size(); ++age) {
    latest_first[age] = runs_[index_of_latest(age)];
  }
  return latest_first;
}

void Histogram::add(Duration value) noexcept {
  std::size_t bucket = 0;
  while (bucket < bounds.size() && value > std::chrono::milliseconds(bounds[bucket])) ++bucket;
  ++counts[bucket];
  sum += std::max(value, Duration::zero());
}

Recorder::Shard& Recorder::shard_of(std::string_view name) noexcept {
  return shards_[NameHash()(name) % shard_count];
}

History* Recorder::history_if_room(Shard& shard, const JobEvent& event) {
  const auto found = shard.entries.find(event.job);
  if (found != shard.entries.end()) return &found->second.history;
  if (shard.entries.size() == histories_per_shard) {
    if (std::chrono::abs(event.time - shard.swept) < sweep_period) return nullptr;
    shard.swept = event.time;
    const auto is_gone = [&](const auto& entry) { return !exists_(entry.first); };
    if (std::erase_if(shard.entries, is_gone) == 0) return nullptr;
  }
  return &shard.entries[std::string(event.job)].history;
}

History& Recorder::wanted_history(Shard& shard, std::string_view name) {
  auto found = shard.entries.find(name);
  if (found == shard.entries.end()) {
    if (shard.entries.size() == histories_per_shard) {
      const auto wanted = [](const auto& entry) { return entry.second.wanted; };
      shard.entries.erase(std::ranges::min_element(shard.entries, {}, wanted));
    }
    found = shard.entries.try_emplace(std::string(name)).first;
  }
  found->second.wanted = ++shard.wants;
  return found->second.history;
}

void Recorder::record(const JobEvent& event) {
  if (event.kind == Kind::late) return;
  const std::string message = event.error ? message_of(event.error) : std::string();
  Shard& shard = shard_of(event.job);
  const std::lock_guard lock(shard.mutex);
  count(shard.totals, event);
  if (event.kind == Kind::skipped) return;

  History* history =
      event.error ? &wanted_history(shard, event.job) : history_if_room(shard, event);
  if (!history) return;
  note(*history, event);
  if (event.error) history->add_error(message, event.time);
}

History Recorder::watch(const JobStatus& job) {
  Shard& shard = shard_of(job.name);
  const std::lock_guard lock(shard.mutex);
  const bool is_new = !shard.entries.contains(job.name);
  History& history = wanted_history(shard, job.name);
  // While a run goes on, its end may be in the status already and still on its way here.
  if (is_new && job.last_run && job.running == 0) {
    const auto& [scheduled, started, finished] = *job.last_run;
    history.add({scheduled, started, finished - started, job.last_result});
    if (job.last_result == RunResult::failed || job.last_result == RunResult::timed_out)
      history.add_error(job.last_error, finished);
  }
  return history;
}

Totals Recorder::totals() const {
  Totals sum;
  for (const Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    add_to(sum.lateness, shard.totals.lateness);
    add_to(sum.duration, shard.totals.duration);
    add_to(sum.skipped, shard.totals.skipped);
    sum.failures += shard.totals.failures;
    sum.timeouts += shard.totals.timeouts;
  }
  return sum;
}

}  // namespace mainspring::detail::admin
