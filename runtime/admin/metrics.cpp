#include "admin/metrics.hpp"

#include "admin/utf8.hpp"

#include <prometheus/text_serializer.h>

#include <limits>
#include <numeric>

namespace mainspring::detail::admin {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;

constexpr Duration place_kept_for = std::chrono::hours(1);

double seconds(std::chrono::duration<double> duration) { return duration.count(); }

/// Gathers samples into their families. A name that ends in "_total" is a counter's.
class Samples {
 public:
  template <class Number>
  void add(std::string_view name, std::string_view help, const Labels& labels, Number value) {
    const bool is_counter = name.ends_with("_total");
    ClientMetric& sample = add_to(name, help, is_counter ? MetricType::Counter : MetricType::Gauge);
    sample.label = labels;
    (is_counter ? sample.counter.value : sample.gauge.value) = static_cast<double>(value);
  }

  void add(std::string_view name, std::string_view help, const Histogram& histogram) {
    ClientMetric::Histogram& sample = add_to(name, help, MetricType::Histogram).histogram;
    sample.sample_sum = seconds(histogram.sum);
    for (std::size_t i = 0; i < histogram.counts.size(); ++i) {
      sample.sample_count += histogram.counts[i];
      sample.bucket.push_back(
          {sample.sample_count, i < Histogram::bounds.size()
                                    ? seconds(std::chrono::milliseconds(Histogram::bounds[i]))
                                    : std::numeric_limits<double>::infinity()});
    }
  }

  [[nodiscard]] std::string text() const {
    return prometheus::TextSerializer().Serialize(families_);
  }

 private:
  ClientMetric& add_to(std::string_view name, std::string_view help, MetricType type) {
    const auto [index, is_new] = indexes_.try_emplace(name, families_.size());
    if (is_new) {
      families_.push_back({"mainspring_" + std::string(name), std::string(help), type, {}});
    }
    return families_[index->second].metric.emplace_back();
  }

  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string_view, std::size_t> indexes_;
};

void add_totals(Samples& samples, const Totals& totals) {
  const auto& ended = totals.duration.counts;
  samples.add("runs_total", "Attempts at any job that have ended.", {},
              std::reduce(ended.begin(), ended.end()));
  samples.add("failures_total", "Attempts at any job that threw.", {}, totals.failures);
  samples.add("timeouts_total", "Attempts at any job that timed out.", {}, totals.timeouts);
  for (std::size_t i = 0; i < totals.skipped.size(); ++i) {
    samples.add("skipped_slots_total", "Slots of any job that got no run of their own.",
                {{"reason", std::string(to_string(static_cast<SkipReason>(i)))}},
                totals.skipped[i]);
  }
  samples.add("run_lateness_seconds", "From a slot to the start of its run.", totals.lateness);
  samples.add("run_duration_seconds", "How long runs took.", totals.duration);
}

void add_executor(Samples& samples, const std::string& name, const ExecutorStats& stats) {
  const Labels labels{{"executor", valid_utf8(name)}};
  samples.add("executor_threads", "Threads that the executor has.", labels, stats.threads);
  samples.add("executor_max_threads", "Threads that it may have.", labels, stats.max_threads);
  samples.add("executor_running_tasks", "Tasks that are running.", labels, stats.running);
  samples.add("executor_queued_tasks", "Tasks that wait for a thread.", labels, stats.queued);
  samples.add("executor_completed_tasks_total", "Tasks that have run.", labels, stats.completed);
  samples.add("executor_rejected_tasks_total", "Tasks that were rejected, discarded or evicted.",
              labels, stats.rejected);
}

// Prometheus keeps the label "job" for the scraped service.
void add_job(Samples& samples, const std::string& label, const JobStatus& job) {
  const Labels labels{{"job_name", label}};
  const auto add = [&](std::string_view name, std::string_view help, auto value) {
    samples.add(name, help, labels, value);
  };
  add("job_runs_total", "Attempts that have ended.", job.counts.runs);
  add("job_failures_total", "Attempts that threw.", job.counts.failures);
  add("job_timeouts_total", "Attempts that timed out.", job.counts.timeouts);
  add("job_skipped_slots_total", "Slots that got no run of their own.", job.counts.skipped);
  add("job_late_runs_total", "Runs that started late.", job.counts.late);
  add("job_run_seconds_total", "Time spent in runs that have ended.", seconds(job.total_run_time));
  add("job_running", "Runs that are going on.", job.running);
  add("job_paused", "1 if the job is paused.", job.state == JobState::paused);
  add("job_stuck", "1 if a run does not end.", job.stuck);
  add("job_overdue", "1 if a slot has long passed and its run has not started.", job.overdue);
  add("job_failing", "1 if the last run failed or timed out, and the job is not paused.",
      job.is_failing());
  if (job.last_run) {
    add("job_last_duration_seconds", "How long the last run took.",
        seconds(job.last_run->finished - job.last_run->started));
  }
  if (job.last_success) {
    add("job_last_success_timestamp_seconds", "When a run last succeeded.",
        seconds(job.last_success->time_since_epoch()));
  }
  if (job.next_run) {
    add("job_next_run_timestamp_seconds", "When the next run is due.",
        seconds(job.next_run->time_since_epoch()));
  }
}

}  // namespace

std::map<std::string, JobStatus> Metrics::choose_jobs(const App& app, const JobSnapshot& snapshot) {
  const Duration now = app.clock().uptime();
  const std::lock_guard lock(mutex_);
  std::erase_if(places_, [&](const auto& entry) {
    return now - entry.second.seen > place_kept_for && !app.find_job(entry.second.job);
  });
  for (const std::string& name : snapshot.names()) {
    if (places_.size() >= max_jobs_) break;
    places_.try_emplace(valid_utf8(name), Place{name, now});
  }

  std::map<std::string, JobStatus> chosen;
  for (auto& [label, place] : places_) {
    const std::optional<Job> job = app.find_job(place.job);
    if (!job) continue;
    place.seen = now;
    chosen.emplace(label, job->status());
  }
  return chosen;
}

std::string Metrics::render(const App& app, const JobSnapshot& snapshot, const Totals& totals,
                            const Health& health) {
  using Level = Health::Level;
  Samples samples;
  for (const Level level : {Level::up, Level::degraded, Level::down}) {
    samples.add("health", "1 for the App's level of health.",
                {{"level", std::string(to_string(level))}}, level == health.level);
  }
  for (std::size_t i = 0; i < condition_names.size(); ++i) {
    samples.add("jobs", "Jobs in each condition.", {{"condition", std::string(condition_names[i])}},
                snapshot.counts()[i]);
  }
  add_totals(samples, totals);
  for (const auto& [name, stats] : app.executor_stats()) add_executor(samples, name, stats);

  const auto chosen = choose_jobs(app, snapshot);
  samples.add("jobs_without_metrics", "Jobs past max_job_metrics, which are only in the totals.",
              {}, snapshot.names().size() - std::min(chosen.size(), snapshot.names().size()));
  for (const auto& [label, status] : chosen) add_job(samples, label, status);
  return samples.text();
}

}  // namespace mainspring::detail::admin
