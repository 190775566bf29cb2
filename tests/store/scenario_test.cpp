// What jobs do wherever they are kept. It runs in memory, on SQLite and on PostgreSQL, whose clock
// cannot be moved; so these wait for events, and compare slots and counts but never a time taken.

#include "store/database.hpp"

using namespace mainspring;
using namespace test;

namespace {

struct Scenario {
  Scenario() {
    service.app.on_job_event([this](const JobEvent& event) {
      if (event.kind == JobEvent::Kind::skipped) skips.add(event);
      // A busy machine can make any run late.
      if (event.kind != JobEvent::Kind::late) events.add(std::string(to_string(event.kind)));
    });
  }
  Scenario(const Scenario&) = delete;
  ~Scenario() { gate.open(); }

  /// A job that notes its runs, and then does `then`.
  Job add(
      Trigger trigger, JobOptions options = {},
      std::function<void(const Run&)> then = [](const Run&) {}) {
    return service.app.schedule(
        "job", std::move(trigger),
        [this, then](const Run& run) { service.runs.add(run), then(run); }, std::move(options));
  }
  Job start(
      Trigger trigger, JobOptions options = {},
      std::function<void(const Run&)> then = [](const Run&) {}) {
    Job job = add(std::move(trigger), std::move(options), std::move(then));
    service.app.start();
    return job;
  }

  [[nodiscard]] std::vector<int> attempts() const {
    std::vector<int> numbers;
    for (const Run& run : service.runs.all()) numbers.push_back(run.attempt);
    return numbers;
  }

  Gate gate;
  Record<std::string> events;
  Record<JobEvent> skips;
  const Database database;
  Service service{database};
};

bool reaches(const Job& job, JobState state) {
  return eventually([&] { return job.status().state == state; });
}

/// Runs, failures and timeouts.
std::vector<std::uint64_t> counts_of(const Job& job) {
  const JobStatus::Counts counts = job.status().counts;
  return {counts.runs, counts.failures, counts.timeouts};
}

using Counts = std::vector<std::uint64_t>;

}  // namespace

TEST_SUITE_BEGIN("scenarios");

TEST_CASE_FIXTURE(Scenario, "a rate's slots are each run or counted as missed") {
  const Job job = start(fixed_rate(5ms), {}, [&](const Run&) {
    if (service.runs.all().size() == 1) system_clock()->sleep_for(30ms);
  });
  REQUIRE(service.has_run(5));
  service.app.stop();
  const auto runs = service.runs.all();
  auto missed = runs[0].missed;
  for (std::size_t i = 1; i < runs.size(); ++i) {
    CHECK(runs[i].scheduled_time - runs[i - 1].scheduled_time == 5ms * (runs[i].missed + 1));
    missed += runs[i].missed;
  }
  CHECK(runs[1].missed >= 4);
  CHECK(skips.all().at(runs[0].missed == 0 ? 0 : 1).reason == SkipReason::still_running);
  CHECK(std::cmp_greater_equal(job.status().counts.skipped, missed));
}

TEST_CASE_FIXTURE(Scenario, "misfire = all gives each slot its run") {
  const TimePoint from = service.app.clock().now() + 500ms;
  const Job job =
      start(fixed_rate(5ms), {.misfire = Misfire::all, .start_at = from, .end_at = from + 22ms},
            [](const Run&) { system_clock()->sleep_for(15ms); });
  REQUIRE(service.has_run(1));
  REQUIRE(reaches(job, JobState::finished));
  const auto runs = service.runs.all();
  for (std::size_t i = 0; i < runs.size(); ++i)
    CHECK(runs[runs.size() - 1 - i].scheduled_time == from + 20ms - i * 5ms);
  CHECK(job.status().counts.skipped == 0);
}

TEST_CASE_FIXTURE(Scenario, "a fixed delay counts from the end of a run") {
  const Job job = start(fixed_delay(1h));
  REQUIRE(has_recorded(job, 1));
  REQUIRE(reaches(job, JobState::scheduled));
  const JobStatus status = job.status();
  CHECK(status.next_run == status.last_run->finished + 1h);
  CHECK(status.last_success == status.last_run->finished);
  CHECK(events.all() == Lines{"started", "finished"});
}

TEST_CASE_FIXTURE(Scenario, "a custom trigger sees the last run, and ends the schedule") {
  const Job job = start([&](const TriggerContext& context) -> std::optional<TimePoint> {
    if (service.runs.all().size() == 3) return std::nullopt;
    return context.last ? context.last->scheduled + 1ms : context.now;
  });
  REQUIRE(service.has_run(3));
  REQUIRE(reaches(job, JobState::finished));
  const auto runs = service.runs.all();
  CHECK(runs[2].scheduled_time - runs[0].scheduled_time == 2ms);
}

TEST_CASE_FIXTURE(Scenario, "retries serve the same slot, and run out") {
  const Job job = start(once(), {.retries = 2, .backoff = 1ms},
                        [](const Run&) { throw std::runtime_error("bang"); });
  REQUIRE(has_recorded(job, 3));
  REQUIRE(reaches(job, JobState::finished));
  CHECK(attempts() == std::vector{1, 2, 3});
  CHECK(service.runs.all()[2].scheduled_time == service.runs.all()[0].scheduled_time);
  CHECK(counts_of(job) == Counts{3, 3, 0});
  CHECK(service.errors.all() == Lines(3, "job: bang"));
  CHECK(service.app.health().problems.at(0).text == "failing: bang");
}

TEST_CASE_FIXTURE(Scenario,
                  "RetryAfter is no failure and uses up no retry, and GiveUp is the end") {
  const Job job = start(once(), {.retries = 2, .backoff = 1ms}, [](const Run& run) {
    if (run.attempt <= 3) throw RetryAfter(1ms);
    if (run.attempt == 4) throw std::runtime_error("bang");
    throw GiveUp("no use");
  });
  REQUIRE(has_recorded(job, 5));
  REQUIRE(reaches(job, JobState::finished));
  CHECK(attempts() == std::vector{1, 2, 3, 4, 5});
  CHECK(counts_of(job) == Counts{5, 2, 0});
  CHECK(events.all()[1] == "postponed");
  CHECK(service.errors.all() == Lines{"job: bang", "job: no use"});
}

TEST_CASE_FIXTURE(Scenario, "a postponed job is healthy, and holds its slots back") {
  const Job job = start(fixed_rate(1ms), {}, [](const Run&) { throw RetryAfter(1h); });
  REQUIRE(has_recorded(job, 1));
  REQUIRE(reaches(job, JobState::scheduled));
  const JobStatus status = job.status();
  CHECK(status.last_result == RunResult::postponed);
  CHECK(status.next_run == status.last_run->finished + 1h);
  CHECK(!status.last_success);
  CHECK(service.app.health().level == Health::Level::up);
}

TEST_CASE_FIXTURE(Scenario,
                  "a run that times out is counted so, and as a failure too if it throws") {
  bool throws = false;
  SUBCASE("it returns") {}
  SUBCASE("it throws") { throws = true; }
  const Job job = start(once(), {.timeout = 5ms}, [&](const Run&) {
    until_stopped(this_run().stop);
    if (throws) throw std::runtime_error("gave up");
  });
  REQUIRE(has_recorded(job, 1));
  REQUIRE(reaches(job, JobState::finished));
  CHECK(counts_of(job) == Counts{1, throws ? 1U : 0U, 1});
  CHECK(job.status().last_result == (throws ? RunResult::failed : RunResult::timed_out));
  CHECK(job.status().last_error == (throws ? "gave up" : "timed out after 5ms"));
  CHECK(events.all() == Lines{"started", "timed_out", throws ? "failed" : "finished"});
}

TEST_CASE_FIXTURE(Scenario, "a run that ignores its timeout is stuck") {
  const Job job = start(once(), {.timeout = 5ms}, [&](const Run&) { gate.pass(); });
  REQUIRE(eventually([&] { return job.status().stuck; }));
  CHECK(job.status().last_error == "timed out after 5ms");
  CHECK(service.app.health().problems.at(0).text == "stuck: a run does not end");
}

TEST_CASE_FIXTURE(Scenario, "a pause holds slots and retries back, but not a run on request") {
  const Job job = start(fixed_rate(1h), {.retries = 1, .backoff = 1ms}, [&](const Run& run) {
    if (service.runs.all().size() != 1 || run.attempt != 1) return;
    service.app.job("job").pause();
    throw std::runtime_error("bang");
  });
  REQUIRE(has_recorded(job, 1));
  CHECK(job.status().state == JobState::paused);
  CHECK(!job.status().next_run);
  CHECK(job.run_now());
  REQUIRE(has_recorded(job, 2));
  CHECK(job.resume());
  REQUIRE(has_recorded(job, 3));
  CHECK(attempts() == std::vector{1, 1, 2});
}

TEST_CASE_FIXTURE(Scenario, "max_concurrent runs overlap, and the rest wait their turn") {
  const Job job = start(Trigger(), {.max_concurrent = 2}, [&](const Run&) { gate.pass(); });
  for (int i = 0; i < 5; ++i) CHECK(job.run_now());
  REQUIRE(eventually([&] { return gate.waiting == 2; }));
  CHECK(job.status().running == 2);
  gate.open();
  CHECK(has_recorded(job, 5));
}

TEST_CASE_FIXTURE(Scenario, "a reschedule starts over, and run_at_start adds one run") {
  const Job job = start(fixed_rate(1h, 1h), {.run_at_start = true});
  REQUIRE(has_recorded(job, 1));
  CHECK(job.reschedule(once()));
  REQUIRE(has_recorded(job, 2));
  REQUIRE(reaches(job, JobState::finished));
  CHECK(job.status().trigger.text() == once().text());
  CHECK(counts_of(job) == Counts{2, 0, 0});
}

TEST_CASE_FIXTURE(Scenario, "a cancel asks the run to stop, and frees the name") {
  const Job job = start(once(), {}, [](const Run& run) { until_stopped(run.stop); });
  REQUIRE(service.has_run(1));
  job.cancel_and_wait();
  CHECK(job.status().state == JobState::cancelled);
  CHECK(!job.run_now());
  CHECK(!service.app.find_job("job"));
}

TEST_CASE_FIXTURE(Scenario, "a schedule with no time left is not accepted in silence") {
  const Job job = start(fixed_rate(1s), {.end_at = service.app.clock().now() - 1s});
  CHECK(eventually(
      [&] { return service.has_logged("job will never run: its schedule has no time left"); }));
  CHECK(job.status().state == JobState::finished);
}

TEST_CASE_FIXTURE(
    Scenario, "slots that a calendar excludes are reported with their count, and are not missed") {
  using namespace std::chrono;
  const sys_days today = floor<days>(service.app.clock().now());
  service.app.add_calendar("away", Calendar(Zone::utc()).exclude_dates(today, today + days(1)));
  Trigger trigger;
  Duration period{};
  SUBCASE("rate") { trigger = fixed_rate(period = 1h); }
  SUBCASE("cron") { trigger = cron("* * * * * ?", "UTC"), period = 1s; }
  const Job job = start(trigger, {.calendar = "away", .end_at = today + days(2) + 1h});
  REQUIRE(eventually([&] { return !skips.all().empty(); }));
  const JobEvent skip = skips.all().front();
  const TimePoint next_run = job.status().next_run.value();
  CHECK(skip.reason == SkipReason::excluded);
  CHECK(next_run >= today + days(2));
  // Counting stops at 100,000.
  CHECK(std::min<std::int64_t>(skip.skipped, 100'000) ==
        std::min<std::int64_t>((next_run - skip.scheduled_time) / period, 100'000));
  CHECK(job.status().counts.skipped == 0);
  CHECK(service.log.all().empty());
}

TEST_SUITE_END();
