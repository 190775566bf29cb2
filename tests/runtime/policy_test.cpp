#include "support/rig.hpp"

#include <set>

using namespace mainspring;
using namespace test;

TEST_CASE("max_concurrent lets runs overlap, up to a limit") {
  Rig rig;
  const Job job = rig.app.schedule("job", fixed_rate(2s), rig.body(5s), {.max_concurrent = 2});
  rig.app.start();
  rig.clock.advance(8s);
  CHECK(rig.starts.all() == Seconds{0, 2, 5, 7});
  CHECK(job.status().running == 2);
}

TEST_CASE("a timeout asks that run alone to stop") {
  Rig rig;
  const Job job = rig.app.schedule("job", fixed_rate(10s), rig.body(1h), {.timeout = 3s});
  rig.listen();
  rig.app.start();
  rig.clock.advance(12s);
  CHECK(rig.events.all() ==
        Lines{"0 job started", "3 job timed_out", "3 job finished", "10 job started"});
  CHECK(rig.errors.all() == Lines{"job: timed out after 3s"});
  CHECK(job.status().last_result == RunResult::timed_out);
  CHECK(job.status().counts.timeouts == 1);
}

TEST_CASE("a job that ignores its timeout is reported, and keeps its slot") {
  Rig rig;
  const auto deaf = [&] {
    rig.starts.add(rig.seconds());
    rig.clock.sleep_for(7s);
  };
  const Job job = rig.app.schedule("job", fixed_rate(2s), deaf, {.timeout = 3s});
  rig.app.start();
  rig.clock.advance(6s);
  CHECK(job.status().stuck);
  CHECK(rig.errors.all().size() == 1);
  rig.clock.advance(1s);
  CHECK(rig.starts.all() == Seconds{0, 7});
}

TEST_CASE("retries back off, serve the same slot, and hold the next one back") {
  Rig rig;
  const auto flaky = [&](const mainspring::Run& run) {
    rig.body()(run);
    rig.notes.add(std::to_string(run.attempt));
    if (rig.seconds() < 20) throw std::runtime_error("bang");
  };
  const Job job = rig.app.schedule("job", fixed_rate(12s), flaky, {.retries = 3, .backoff = 2s});
  rig.app.start();
  rig.clock.advance(7s);
  CHECK(format_instant(*job.status().next_run) == "2030-01-01T00:00:14Z");
  rig.clock.advance(17s);
  CHECK(rig.starts.all() == Seconds{0, 2, 6, 14, 14, 16, 20, 24});
  CHECK(rig.notes.all() == Lines{"1", "2", "3", "4", "1", "2", "3", "1"});
  CHECK(rig.slots.all()[3] == "2030-01-01T00:00:00Z");
  CHECK(rig.errors.all().size() == 6);
}

TEST_CASE("a retry waits out a pause, and a stop says that it dropped one") {
  Rig rig;
  const Job job = rig.app.schedule("job", once(), [] { throw 1; }, {.retries = 5});
  rig.listen();
  rig.app.start();
  rig.clock.advance(0s);
  job.pause();
  rig.clock.advance(10s);
  job.resume();
  rig.clock.advance(0s);
  rig.app.stop();
  CHECK(rig.events.all() == Lines{"0 job started", "0 job failed", "10 job started",
                                  "10 job failed", "10 job skipped 1 stopped"});
}

TEST_CASE("jitter spreads runs after their slots, and is neither late nor drifting") {
  Rig rig;
  rig.app.schedule("job", fixed_rate(10s), rig.body(), {.jitter = 8s});
  rig.app.start();
  rig.clock.advance(999s);
  const Seconds starts = rig.starts.all();
  REQUIRE(starts.size() == 100);
  std::set<int> whole_seconds;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    whole_seconds.insert(static_cast<int>(starts[i]) - 10 * static_cast<int>(i));
  }
  CHECK(whole_seconds == std::set{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(rig.log.all().empty());
}

TEST_CASE("start_at and end_at bound the slots") {
  Rig rig;
  Trigger trigger;
  Seconds expected;
  SUBCASE("rate") { trigger = fixed_rate(10s), expected = {15, 25, 35}; }
  SUBCASE("delay") { trigger = fixed_delay(9s), expected = {15, 24, 33}; }
  SUBCASE("cron") { trigger = cron("0/10 * * * * ?"), expected = {20, 30}; }
  SUBCASE("custom") {
    trigger = [](const TriggerContext& c) { return c.now + 8s; }, expected = {16, 24, 32};
  }
  const TimePoint zero = rig.clock.now();
  const Job job =
      rig.app.schedule("job", trigger, rig.body(), {.start_at = zero + 15s, .end_at = zero + 35s});
  rig.app.start();
  rig.clock.advance(1h);
  CHECK(rig.starts.all() == expected);
  CHECK(job.status().state == JobState::finished);
}

TEST_CASE("run_at_start adds one run, unless the trigger fires then anyway") {
  Rig rig;
  rig.app.schedule("cron", cron("0/5 * * * * ?"), rig.body(), {.run_at_start = true});
  rig.app.schedule("rate", fixed_rate(1h), rig.body(), {.run_at_start = true});
  rig.app.start();
  rig.clock.advance(5s);
  CHECK(rig.starts.all() == Seconds{0, 0, 5});
}

TEST_CASE("a calendar excludes dates, weekdays and hours") {
  using namespace std::chrono;
  for (const Trigger& trigger : {cron("0 0 0/12 * * ?", "UTC"), fixed_rate(12h)}) {
    Rig rig;
    rig.app.add_calendar("office", Calendar(Zone::utc())
                                       .exclude_date(2030y / January / 2)
                                       .exclude_weekday(Saturday)
                                       .exclude_weekday(Sunday)
                                       .exclude_hours(18h, 9h));
    rig.app.schedule("job", trigger, rig.body(), {.calendar = "office"});
    rig.app.start();
    rig.clock.advance(days(7));
    CHECK(rig.slots.all() == Lines{"2030-01-01T12:00:00Z", "2030-01-03T12:00:00Z",
                                   "2030-01-04T12:00:00Z", "2030-01-07T12:00:00Z"});
    CHECK(rig.log.all().empty());
    CHECK(error_of([&] { rig.app.schedule("other", trigger, [] {}, {.calendar = "ofice"}); }) ==
          "other: there is no calendar named 'ofice'; did you mean 'office'?");
  }
}

TEST_CASE("a run that its executor refuses is skipped, and the schedule goes on") {
  for (const Rejection policy : {Rejection::abort, Rejection::discard}) {
    Rig rig;
    rig.app.add_executor("one", {.max_size = 1, .queue_capacity = 0, .rejection_policy = policy});
    rig.app.submit("one", [&] { rig.clock.sleep_for(3s); });
    rig.app.schedule("job", fixed_delay(2s), [] {}, {.executor = "one"});
    rig.listen();
    rig.app.start();
    rig.clock.advance(4s);
    CHECK(rig.events.all() == Lines{"0 job skipped 1 rejected", "2 job skipped 1 rejected",
                                    "4 job started", "4 job finished"});
  }
}

TEST_CASE("a run that returns a Future lasts until that is complete") {
  Rig rig;
  const Job job = rig.app.schedule("job", fixed_delay(2s), [&] {
    rig.starts.add(rig.seconds());
    return rig.app.submit([&]() -> int {
      rig.clock.sleep_for(3s);
      throw std::runtime_error("bang");
    });
  });
  rig.app.start();
  rig.clock.advance(9s);
  CHECK(rig.starts.all() == Seconds{0, 5});
  CHECK(rig.errors.all() == Lines(2, "job: bang"));
}

TEST_CASE("jobs run on an inline executor") {
  Rig rig;
  rig.app.add_executor("scheduler", std::make_shared<InlineExecutor>());
  std::size_t runs = 0;
  for (int i = 0; i < 20'000; ++i)
    rig.app.schedule(std::to_string(i), fixed_rate(1s), [&] { ++runs; });
  rig.app.start();
  rig.clock.advance(1s);
  CHECK(runs == 40'000);
}

TEST_CASE("a schedule with no time left is not accepted in silence") {
  Rig rig;
  rig.app.schedule("leap", cron("0 0 0 30 2 ?"), [] {});
  rig.app.schedule("over", fixed_rate(1s), [] {}, {.end_at = rig.clock.now() - 1s});
  rig.app.schedule("off", cron("-"), [] {});
  rig.app.start();
  CHECK(rig.log.all() == Lines{"leap will never run: its schedule has no time left",
                               "over will never run: its schedule has no time left"});
}

TEST_CASE("many unfinished runs each time out, in order") {
  Rig rig;
  rig.app.on_job_event([&](const JobEvent& event) {
    if (event.kind == JobEvent::Kind::timed_out) rig.notes.add(std::string(event.job));
  });
  constexpr int count = 300;
  std::vector<Promise<void>> promises(count);
  Lines expected;
  for (int i = 0; i < count; ++i) {
    const auto body = [&promise = promises[static_cast<std::size_t>(i)]] {
      return promise.future();
    };
    rig.app.schedule(std::to_string(i), once(), body, {.timeout = (count - i) * 1s});
    if (i % 3 != 0) expected.insert(expected.begin(), std::to_string(i));
  }
  rig.app.start();
  rig.clock.advance(0s);
  for (std::size_t i = 0; i < count; i += 3) promises[i].set_value();
  rig.clock.advance(count * 1s);
  CHECK(rig.notes.all() == expected);
  for (Promise<void>& promise : promises) promise.set_value();
}
