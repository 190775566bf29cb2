// What both stores keep across a restart or a deploy. It runs once for each.

#include "store/database.hpp"

using namespace mainspring;
using namespace test;

TEST_SUITE_BEGIN("contract");

TEST_CASE("next and last runs survive a restart") {
  const Database database;
  JobStatus before;
  {
    Service service(database);
    const Job job = service.schedule("hourly", fixed_rate(1h));
    service.app.start();
    REQUIRE(has_recorded(job, 1));
    before = job.status();
  }
  Service service(database);
  const Job job = service.schedule("hourly", fixed_rate(1h));
  service.app.start();
  const JobStatus after = job.status();
  CHECK(after.state == JobState::scheduled);
  CHECK(after.next_run == before.last_run->scheduled + 1h);
  CHECK(after.last_run->finished == before.last_run->finished);
  CHECK(after.last_result == RunResult::succeeded);
  CHECK(after.counts.runs == 1);
}

TEST_CASE("a resume and a purge before the start reach the store") {
  const Database database;
  {
    Service service(database);
    for (const char* name : {"resumed", "purged"})
      service.schedule(name, fixed_rate(1h, 1h)).pause();
    service.app.start();
  }
  Service service(database);
  service.schedule("resumed", fixed_rate(1h, 1h)).resume();
  service.schedule("purged", fixed_rate(1h, 1h)).purge();
  service.schedule("purged", fixed_rate(1h, 1h));
  service.app.start();
  CHECK(service.app.job("resumed").status().state == JobState::scheduled);
  CHECK(service.app.job("purged").status().state == JobState::scheduled);
}

TEST_CASE("a deploy that only moves a job's bounds keeps it in step, and repeats nothing") {
  const Database database;
  std::optional<TimePoint> next;
  for (const auto days : {100, 200}) {
    Service service(database);
    const JobOptions options{.end_at = system_clock()->now() + days * 24h};
    const Job single = service.schedule("single", once(), options);
    const Job hourly = service.schedule("hourly", fixed_rate(1h), options);
    service.app.start();
    REQUIRE((has_recorded(single, 1) && has_recorded(hourly, 1)));
    if (!next) next = hourly.status().next_run;
    CHECK(hourly.status().next_run == next);
    CHECK(single.status().state == JobState::finished);
    CHECK(service.runs.all().size() == (days == 100 ? 2 : 0));
  }
}

TEST_CASE("a pause and a reschedule survive restarts, until the declared trigger changes") {
  const Database database;
  const Trigger nightly = cron("0 0 1 * * ?", "Asia/Shanghai");
  const Trigger weekly = cron("0 0 9 ? * 2", "GMT+8", Dialect::quartz);
  const auto restart = [&](const Trigger& declared, const std::function<void(const Job&)>& check) {
    Service service(database);
    const Job job = service.schedule("report", declared);
    service.app.start();
    check(job);
  };
  restart(nightly, [&](const Job& job) {
    CHECK(job.reschedule(weekly));
    CHECK(job.pause());
    CHECK(job.status().state == JobState::paused);
  });
  restart(nightly, [&](const Job& job) {
    CHECK(job.status().state == JobState::paused);
    CHECK(job.status().trigger.text() == weekly.text());
    CHECK(job.resume());
    CHECK(job.status().next_run == weekly.next({*job.status().next_run - 24h}));
    job.pause();
  });
  restart(fixed_rate(2h), [&](const Job& job) {
    CHECK(job.status().trigger.text() == fixed_rate(2h).text());
    CHECK(job.status().state == JobState::paused);
  });
}

TEST_CASE("a pending retry survives a restart, and retries run out") {
  const Database database;
  Record<Run> runs;
  const auto fail = [&](const Run& run) {
    runs.add(run);
    throw std::runtime_error("no luck");
  };
  {
    Service service(database);
    service.app.schedule("flaky", once(), fail, {.retries = 2, .backoff = 300ms});
    service.app.start();
    REQUIRE(eventually([&] { return !runs.all().empty(); }));
  }
  Service service(database);
  const Job job = service.app.schedule("flaky", once(), fail, {.retries = 2, .backoff = 300ms});
  service.app.start();
  REQUIRE(eventually([&] { return job.status().state == JobState::finished; }));
  const auto history = service.store->history("flaky", 10);
  REQUIRE(history.size() == 3);
  CHECK(runs.all().size() == 3);
  CHECK(history[0].attempt == 3);
  CHECK(history[0].error == "no luck");
  CHECK(history[0].times.scheduled == history[2].times.scheduled);
  CHECK(history[0].times.started - history[1].times.finished >= 600ms);
  CHECK(job.status().counts.failures == 3);
}

TEST_SUITE_END();
