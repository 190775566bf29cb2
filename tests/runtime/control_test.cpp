#include "support/rig.hpp"

using namespace mainspring;
using namespace test;

namespace {

std::string next_run(const Job& job) {
  const auto next = job.status().next_run;
  return next ? format_instant(*next).substr(11) : "none";
}

}  // namespace

TEST_CASE("status tells what a job is and has done") {
  Rig rig;
  const Job job = rig.app.schedule("job", fixed_rate(10s), [&] {
    rig.clock.sleep_for(2s);
    if (rig.seconds() == 12) throw std::runtime_error("bang");
  });
  CHECK(job.status().state == JobState::scheduled);
  rig.app.start();
  rig.clock.advance(1s);
  CHECK(job.status().state == JobState::running);
  CHECK(rig.app.health().level == Health::Level::up);

  rig.clock.advance(12s);
  const JobStatus status = job.status();
  CHECK(status.state == JobState::scheduled);
  CHECK(status.trigger.text() == "fixed_rate = 10s");
  CHECK(status.trigger.describe() == "every 10 seconds");
  CHECK(next_run(job) == "00:00:20Z");
  CHECK(format_instant(status.last_run->finished) == "2030-01-01T00:00:12Z");
  CHECK(format_instant(*status.last_success) == "2030-01-01T00:00:02Z");
  CHECK(status.last_result == RunResult::failed);
  CHECK(status.last_error == "bang");
  CHECK(status.counts.runs == 2);
  CHECK(status.counts.failures == 1);
  CHECK(status.total_run_time == 4s);
  CHECK(rig.app.health().level == Health::Level::degraded);
  CHECK(rig.app.health().problems.at(0).text == "failing: bang");

  rig.app.stop();
  CHECK(job.status().state == JobState::finished);
  CHECK(rig.app.health().level == Health::Level::down);
  CHECK(!job.run_now());
}

TEST_CASE("a job that has silently stopped shows as overdue, and then as stuck") {
  Rig rig;
  const Job job = rig.app.schedule("job", fixed_rate(1min), rig.body(24h));
  rig.app.start();
  rig.clock.advance(70s);
  CHECK(!job.status().overdue);
  rig.clock.advance(1s);
  CHECK(job.status().overdue);
  rig.clock.advance(1h);
  CHECK(rig.app.health().problems.at(0).text == "stuck: a run does not end");
}

TEST_CASE("names are unique, and found with a suggestion") {
  Rig rig;
  const Job job = rig.app.schedule("report", once(), [] {});
  CHECK(error_of([&] { rig.app.schedule("report", once(), [] {}); }) ==
        "there is already a job named 'report'");
  CHECK(error_of([&] { rig.app.job("reprot").pause(); }) ==
        "there is no job named 'reprot'; did you mean 'report'?");
  CHECK(error_of([&] { rig.app.schedule("", once(), [] {}); }) == "a job needs a name");
  job.cancel();
  CHECK(rig.app.jobs().empty());
  rig.app.schedule("report", once(), [] {});
  CHECK(job.status().state == JobState::cancelled);
  CHECK(rig.app.job("report").status().state == JobState::scheduled);
}

TEST_CASE("time spent paused is not missed") {
  Rig rig;
  Trigger trigger;
  Seconds expected;
  SUBCASE("rate") { trigger = fixed_rate(10s), expected = {0, 40}; }
  SUBCASE("cron") { trigger = cron("2/10 * * * * ?"), expected = {2, 42}; }
  SUBCASE("delay") { trigger = fixed_delay(10s), expected = {0, 35}; }
  const Job job = rig.app.schedule("job", trigger, rig.body());
  rig.app.start();
  rig.clock.advance(5s);
  rig.app.pause_all();
  rig.clock.advance(30s);
  CHECK(job.status().state == JobState::paused);
  CHECK(next_run(job) == "none");
  rig.app.resume_all();
  rig.clock.advance(8s);
  CHECK(rig.starts.all() == expected);
  CHECK(job.status().counts.skipped == 0);
}

TEST_CASE("run_now adds a run, waits its turn, works while paused and leaves the schedule") {
  Rig rig;
  const Job job = rig.app.schedule("job", fixed_rate(10s), rig.body(2s));
  rig.app.start();
  rig.clock.advance(1s);
  CHECK(job.run_now());
  CHECK(job.run_now());
  rig.clock.advance(12s);
  job.pause();
  job.run_now();
  rig.clock.advance(20s);
  CHECK(rig.starts.all() == Seconds{0, 2, 4, 10, 13});
}

TEST_CASE("runs that are asked for are bounded, and drain in a stop") {
  Rig rig;
  const Job job = rig.app.schedule("job", Trigger(), rig.body());
  std::size_t accepted = 0;
  while (job.run_now()) ++accepted;
  CHECK(accepted == max_waiting_runs);
  rig.app.start();
  rig.app.stop();
  CHECK(rig.starts.all().size() == accepted);
}

TEST_CASE("a reschedule applies at once, and a fixed delay waits for the running run") {
  Rig rig;
  const Job job = rig.app.schedule("job", cron("0/2 * * * * ?"), rig.body(1s));
  rig.app.start();
  rig.clock.advance(5s);
  job.reschedule(cron("0/10 * * * * ?"));
  rig.clock.advance(15s);
  job.reschedule(fixed_delay(3s));
  rig.clock.advance(8s);
  CHECK(rig.starts.all() == Seconds{2, 4, 10, 20, 24, 28});
}

TEST_CASE("many reschedules leave one live slot") {
  Rig rig;
  const Job job = rig.app.schedule("job", once(1h), rig.body());
  rig.app.start();
  for (int i = 1; i <= 5000; ++i) job.reschedule(once(i * 1s));
  rig.clock.advance(2h);
  CHECK(rig.starts.all() == Seconds{5000});
}

TEST_CASE("cancelling is final, even for a run that has been handed over") {
  for (const char* executor : {"", "scheduler"}) {
    Rig rig;
    rig.app.add_executor("scheduler", {.max_size = 1});
    rig.app.schedule("blocker", once(), [&] { rig.clock.sleep_for(5s); });
    const Job job = rig.app.schedule("job", fixed_rate(1s, 1s), rig.body(), {.executor = executor});
    rig.app.start();
    rig.clock.advance(2s);
    job.cancel();
    CHECK(!job.resume());
    CHECK(!job.run_now());
    CHECK(!job.reschedule(once()));
    rig.clock.advance(10s);
    CHECK(rig.starts.all().empty());
  }
}

TEST_CASE("cancel_and_wait stops the run, waits for it, and lets go of the body") {
  Rig rig;
  auto token = std::make_shared<int>();
  const std::weak_ptr watched = token;
  const Job job =
      rig.app.schedule("job", once(), [&, held = std::move(token)](std::stop_token stop) {
        if (!rig.clock.sleep_for(1h, stop)) rig.clock.sleep_for(2s);
        rig.starts.add(rig.seconds());
      });
  rig.app.start();
  rig.clock.advance(1s);
  job.cancel_and_wait();
  CHECK(rig.starts.all() == Seconds{3});
  CHECK(watched.expired());
  CHECK(job.status().counts.runs == 1);
}

TEST_CASE("a job can change, cancel or stop itself") {
  Rig rig;
  std::function<void(const Job&)> act;
  Seconds expected{0};
  SUBCASE("pause") { act = &Job::pause; }
  SUBCASE("cancel") { act = &Job::cancel; }
  SUBCASE("cancel and wait") { act = &Job::cancel_and_wait; }
  SUBCASE("cancel all") {
    act = [&](const Job&) { rig.app.cancel_all(); };
  }
  SUBCASE("stop") {
    act = [&](const Job&) { rig.app.stop(); };
  }
  SUBCASE("reschedule") {
    act = [](const Job& job) { job.reschedule(once(4s)); }, expected = {0, 4, 8};
  }
  rig.app.schedule("job", fixed_rate(1s), [&] {
    rig.starts.add(rig.seconds());
    act(rig.app.job("job"));
  });
  rig.app.start();
  rig.clock.advance(10s);
  rig.app.stop();
  CHECK(rig.starts.all() == expected);
  CHECK(rig.errors.all().empty());
}

TEST_CASE("a handle outlives its App") {
  std::optional<Job> job;
  {
    Rig rig;
    job = rig.app.schedule("job", once(), [] {});
  }
  CHECK(job->name() == "job");
  CHECK(job->status().state == JobState::cancelled);
  CHECK(!job->pause());
}

TEST_CASE("a custom trigger sees the last run's times, and can end the schedule") {
  Rig rig;
  const auto slower = [](const TriggerContext& context) -> std::optional<TimePoint> {
    if (!context.last) return context.now + 1s;
    const Duration took = context.last->finished - context.last->started;
    return took < 4s ? std::optional(context.last->finished + 10 * took) : std::nullopt;
  };
  const Job job = rig.app.schedule("job", slower, [&, length = 1s]() mutable {
    rig.starts.add(rig.seconds());
    rig.clock.sleep_for(std::exchange(length, 2 * length));
  });
  rig.app.start();
  CHECK(next_run(job) == "00:00:01Z");
  rig.clock.advance(1h);
  CHECK(rig.starts.all() == Seconds{1, 12, 34});
  CHECK(job.status().state == JobState::finished);
}

TEST_CASE("a custom trigger can delegate to a cron trigger whose text changes") {
  Rig rig;
  std::atomic<const char*> text = "0/2 * * * * ?";
  rig.app.schedule(
      "job", [&](const TriggerContext& context) { return cron(text.load()).next(context); },
      rig.body());
  rig.app.start();
  rig.clock.advance(5s);
  text = "0/10 * * * * ?";
  rig.clock.advance(20s);
  CHECK(rig.starts.all() == Seconds{2, 4, 6, 10, 20});
}

TEST_CASE("whatever a job, a trigger or a listener throws is reported, and everything goes on") {
  Rig rig;
  int asked = 0;
  const auto trigger = [&](const TriggerContext& context) {
    if (++asked == 2) throw std::logic_error("no idea");
    return asked == 3 ? context.last->scheduled : context.now + 5s;
  };
  rig.app.schedule("job", trigger, [&] {
    rig.starts.add(rig.seconds());
    throw 42;
  });
  rig.app.on_job_event([&](const JobEvent& event) {
    if (event.kind == JobEvent::Kind::started && rig.seconds() == 5) throw "deaf";
  });
  rig.app.start();
  rig.clock.advance(13s);
  CHECK(rig.starts.all() == Seconds{5, 13});
  CHECK(rig.errors.all() ==
        Lines{"a job listener: deaf", "job: an exception of type int", "job's trigger: no idea",
              "job's trigger: it gave 2030-01-01T00:00:05Z, which is not after the last slot",
              "job: an exception of type int"});
}

TEST_CASE("an error that the error handler fails on goes to the log") {
  Rig rig;
  rig.app.on_error([](const Failure&) { throw 1; });
  rig.app.schedule("job", fixed_rate(1s), [] { throw std::runtime_error("bang"); });
  rig.app.start();
  rig.clock.advance(1s);
  CHECK(rig.log.all() == Lines(2, "job: bang"));
}

TEST_CASE("a test runs a job by name, with no start") {
  Rig rig;
  rig.app.schedule("job", cron("@yearly"), rig.body(3s));
  rig.app.schedule("bad", cron("@yearly"), [] { throw std::runtime_error("bang"); });
  testing::run_job(rig.app, "job");
  CHECK(rig.seconds() == 3);
  CHECK(error_of([&] { testing::run_job(rig.app, "bad"); }) == "bang");
}

TEST_CASE("a job that gives itself a fixed delay keeps the initial delay") {
  Rig rig;
  rig.app.schedule("job", once(), [&] {
    if (rig.seconds() == 0) rig.app.job("job").reschedule(fixed_delay(2s, 60s));
    rig.starts.add(rig.seconds());
  });
  rig.app.start();
  rig.clock.advance(63s);
  CHECK(rig.starts.all() == Seconds{0, 60, 62});
}

TEST_CASE("a job can own a container of move-only things") {
  Rig rig;
  std::vector<std::unique_ptr<double>> owned;
  owned.push_back(std::make_unique<double>(7));
  rig.app.schedule("job", once(), [&rig, held = std::move(owned)] { rig.starts.add(*held[0]); });
  testing::run_job(rig.app, "job");
  CHECK(rig.starts.all() == Seconds{7});
}

TEST_CASE("finished jobs do not pile up, unless something refers to them") {
  Config config;
  JobOptions options;
  SUBCASE("plain") {}
  SUBCASE("with a calendar that a reload could change") {
    config.set("calendars.some.exclude_yearly", "07-04");
    options.calendar = "some";
  }
  Rig rig(config);
  rig.app.start();
  const Job held = rig.app.schedule("held", once(), [] {});
  rig.app.schedule("on request", Trigger(), [] {});
  const auto captured = std::make_shared<int>();
  constexpr std::size_t batch = 1000, total = 2 * max_finished_jobs;
  for (std::size_t i = 1; i <= total; ++i) {
    rig.app.schedule("order " + std::to_string(i), once(1s), [captured] {}, options);
    if (i % batch == 0) rig.clock.advance(1s);
  }
  rig.idle();
  CHECK(std::cmp_less(captured.use_count(), max_finished_jobs + 4 * batch));
  CHECK(!rig.app.find_job("order 1"));
  CHECK(rig.app.job("order " + std::to_string(total)).status().counts.runs == 1);
  CHECK(held.status().state == JobState::finished);
  CHECK(rig.app.job("on request").run_now());
}
