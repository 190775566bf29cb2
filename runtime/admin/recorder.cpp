#include "admin/recorder.hpp"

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
  const auto is_same = [&](const PastRun& run) {
    return !run.duration && run.scheduled == event.scheduled_time && run.attempt == event.attempt;
  };
  const auto end = history.runs.end();
  const auto known =
      event.kind == Kind::started ? end : std::find_if(history.runs.begin(), end, is_same);
  const bool is_new = known == end;
  if (event.kind == Kind::timed_out) {
    // A run's end can overtake the news of its timeout, which must not bring it back to life.
    if (!is_new) known->result = RunResult::timed_out;
    return;
  }
  if (is_new)
    history.runs.push_front({.scheduled = event.scheduled_time,
                             .started = event.time - event.duration,
                             .attempt = event.attempt});
  if (event.kind == Kind::started) return;
  PastRun& run = is_new ? history.runs.front() : *known;
  run.duration = event.duration;
  run.result = event.error
                   ? RunResult::failed
                   : run.result.value_or(event.kind == Kind::postponed ? RunResult::postponed
                                                                       : RunResult::succeeded);
}

}  // namespace

void History::add_error(std::string_view message, TimePoint time) {
  PastError error{abridge(message, max_error_bytes), time};
  const auto same = std::ranges::find(errors, error.message, &PastError::message);
  if (same != errors.end()) {
    error.count += same->count;
    errors.erase(same);
  }
  if (errors.size() == max_errors) errors.pop_back();
  errors.insert(errors.begin(), std::move(error));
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
  std::unique_lock counting(totals_mutex_);
  count(totals_, event);
  counting.unlock();
  if (event.kind == Kind::skipped) return;
  const std::string message = event.error ? message_of(event.error) : std::string();
  Shard& shard = shard_of(event.job);
  const std::lock_guard lock(shard.mutex);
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
    history.runs.push_front({scheduled, started, finished - started, job.last_result});
    if (job.last_result == RunResult::failed || job.last_result == RunResult::timed_out)
      history.add_error(job.last_error, finished);
  }
  return history;
}

}  // namespace mainspring::detail::admin
