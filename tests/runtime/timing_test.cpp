#include "support/rig.hpp"

using namespace mainspring;
using namespace test;
using Counts = std::vector<std::int64_t>;

namespace {

/// A clock whose alarms ring at another time than they were set for.
class SkewedClock final : public Clock {
 public:
  SkewedClock(ManualClock& base, Duration skew) : base_(base), skew_(skew) {}

  [[nodiscard]] TimePoint now() const noexcept override { return base_.now(); }
  [[nodiscard]] Duration uptime() const noexcept override { return base_.uptime(); }
  [[nodiscard]] Duration granularity() const noexcept override { return {}; }
  bool sleep_for(Duration time, const std::stop_token& stop) override {
    return base_.sleep_for(time, stop);
  }
  void watch(const std::weak_ptr<const std::function<bool()>>& is_settled) override {
    base_.watch(is_settled);
  }
  std::unique_ptr<Alarm> make_alarm(std::function<void()> ring) override {
    struct Skewed final : Alarm {
      void set(Duration at) noexcept override {
        inner->set(at + clock->skew_ > clock->uptime() ? at + clock->skew_ : at);
      }
      SkewedClock* clock = nullptr;
      std::unique_ptr<Alarm> inner;
    };
    auto alarm = std::make_unique<Skewed>();
    alarm->clock = this;
    alarm->inner = base_.make_alarm(std::move(ring));
    return alarm;
  }

 private:
  ManualClock& base_;
  Duration skew_;
};

Seconds starts_with_skew(Duration skew, Misfire misfire) {
  Rig rig;
  SkewedClock skewed(rig.clock, skew);
  App app(skewed);
  app.on_log([](LogLevel, std::string_view) {});
  app.schedule("job", cron("0/10 * * * * ?", "UTC"), rig.body(), {.misfire = misfire});
  app.start();
  rig.clock.advance(35s);
  return rig.starts.all();
}

}  // namespace

TEST_CASE("each kind of trigger fires when it should, and not before the start") {
  Rig rig;
  Trigger trigger;
  Seconds expected;
  SUBCASE("rate") { trigger = fixed_rate(4s, 1s), expected = {11, 15, 19}; }
  SUBCASE("delay") { trigger = fixed_delay(4s), expected = {10, 15, 20}; }
  SUBCASE("cron") { trigger = cron("0/6 * * * * ?"), expected = {12, 18}; }
  SUBCASE("once") { trigger = once(3s), expected = {13}; }
  SUBCASE("never") { trigger = cron("-"); }
  rig.app.schedule("job", trigger, rig.body(1s));
  rig.clock.advance(10s);
  rig.app.start();
  rig.clock.advance(10s);
  CHECK(rig.starts.all() == expected);
}

TEST_CASE("a year of schedules takes no time, and follows daylight saving") {
  Rig rig;
  std::atomic<int> hourly = 0;
  rig.app.schedule("hourly", cron("@hourly", "Europe/Zurich"), [&] { ++hourly; });
  rig.app.schedule("nightly", cron("0 30 2 * * ?", "Europe/Zurich"), rig.body());
  rig.app.start();
  rig.clock.advance(std::chrono::days(365));
  CHECK(hourly == 365 * 24);
  REQUIRE(rig.slots.all().size() == 365);
  CHECK(rig.slots.all()[89] == "2030-03-31T01:00:00Z");
}

TEST_CASE("jobs that are due together run in order, and a slow one delays no other") {
  Rig rig;
  for (int i = 0; i < 200; ++i) {
    rig.app.schedule(std::to_string(i), fixed_rate(5s, 5s), [&rig, i](const Run& run) {
      rig.starts.add(rig.seconds() + i / 1000.0);
      if (i % 50 == 0) rig.clock.sleep_for(1h, run.stop);
    });
  }
  rig.app.start();
  rig.clock.advance(5s);
  Seconds expected;
  for (int i = 0; i < 200; ++i) expected.push_back(5 + i / 1000.0);
  CHECK(rig.starts.take() == expected);
  rig.clock.advance(5s);
  CHECK(rig.starts.take().size() == 196);
  CHECK(rig.log.all().empty());
}

TEST_CASE("among many jobs that are due together, one with an executor of its own runs there") {
  Rig rig;
  rig.app.add_executor("own", {.thread_name_prefix = "own-"});
  std::atomic<int> runs = 0;
  Record<std::string> threads;
  for (int i = 0; i < 300; ++i) {
    rig.app.schedule(std::to_string(i), fixed_rate(5s, 5s), [&] { ++runs; });
    if (i != 150) continue;
    rig.app.schedule("apart", once(10s), [&] { threads.add(thread_name()); }, {.executor = "own"});
  }
  rig.app.start();
  rig.clock.advance(15s);
  CHECK(runs == 900);
  CHECK(threads.all() == Lines{"own-1"});
}

TEST_CASE("on the real clock, blocked jobs each get a thread and the rest go on") {
  Gate gate;
  std::atomic<int> quick = 0;
  App app;
  app.on_log([](LogLevel, std::string_view) {});
  for (int i = 0; i < 20; ++i) app.schedule(std::to_string(i), once(), [&] { gate.pass(); });
  app.schedule("quick", fixed_delay(1ms), [&](const Run& run) {
    CHECK(run.scheduled_time <= std::chrono::system_clock::now());
    ++quick;
  });
  app.start();
  CHECK(eventually([&] { return gate.waiting == 20 && quick >= 5; }));
  gate.open();
}

TEST_CASE("an executor at its maximum delays jobs, and the lateness is reported") {
  Rig rig;
  rig.app.add_executor("scheduler", {.max_size = 1});
  rig.app.schedule("slow", once(), rig.body(3s));
  const Job held_up = rig.app.schedule("held up", once(1s), rig.body());
  rig.listen();
  rig.app.start();
  rig.clock.advance(5s);
  CHECK(rig.events.all() == Lines{"0 slow started", "3 slow finished", "3 held up late",
                                  "3 held up started", "3 held up finished"});
  CHECK(rig.log.all() == Lines{"held up: started 2s late"});
  CHECK(held_up.status().counts.late == 1);
}

TEST_CASE("an hour's suspend gives one run that knows how many it missed") {
  for (const Trigger& trigger : {fixed_rate(5s, 5s), cron("0/5 * * * * ?")}) {
    Rig rig;
    rig.app.schedule("job", trigger, rig.body());
    rig.app.start();
    rig.clock.suspend_for(1h + 2s);
    rig.clock.advance(3s);
    CHECK(rig.starts.all() == Seconds{3602, 3605});
    CHECK(rig.missed.all() == Counts{719, 0});
    CHECK(rig.slots.all().front() == "2030-01-01T01:00:00Z");
    CHECK(rig.log.all().front() == "job: 719 slots skipped, because it could not start in time");
  }
}

TEST_CASE("a year's backlog of seconds is not counted one by one") {
  Rig rig;
  rig.app.schedule("job", cron("* * * * * ?", "UTC"), rig.body());
  rig.app.start();
  rig.clock.suspend_for(std::chrono::days(365));
  CHECK(rig.slots.all() == Lines{"2031-01-01T00:00:00Z"});
  CHECK(rig.missed.all() == Counts{100'000});
}

TEST_CASE("misfire = skip waits for the next slot") {
  Rig rig;
  rig.app.schedule("job", fixed_rate(5s), rig.body(6s), {.misfire = Misfire::skip});
  rig.listen();
  rig.app.start();
  rig.clock.advance(17s);
  CHECK(rig.starts.take() == Seconds{0, 10});
  CHECK(rig.events.take()[2] == "6 job skipped 1 still_running");
  rig.clock.suspend_for(1h);
  rig.clock.advance(3s);
  CHECK(rig.events.all() == Lines{"3617 job skipped 720 misfire", "3620 job started"});
}

TEST_CASE("misfire = all runs each slot, up to a cap") {
  for (const Trigger& trigger : {fixed_rate(1min, 1min), cron("0 * * * * ?")}) {
    Rig rig;
    const Job job = rig.app.schedule("job", trigger, rig.body(), {.misfire = Misfire::all});
    rig.app.start();
    rig.clock.suspend_for(3min);
    CHECK(rig.slots.take() ==
          Lines{"2030-01-01T00:01:00Z", "2030-01-01T00:02:00Z", "2030-01-01T00:03:00Z"});
    rig.clock.suspend_for(130min);
    REQUIRE(rig.slots.all().size() == max_catch_up_runs);
    CHECK(rig.slots.all().front() == "2030-01-01T00:34:00Z");
    CHECK(job.status().counts.skipped == 30);
  }
}

TEST_CASE("a step forward past a slot runs it, and leaves rates alone") {
  Rig rig;
  rig.app.schedule("nightly", cron("0 0 1 * * ?", "UTC"), rig.body());
  rig.app.schedule("rate", fixed_rate(1h, 1h), [&] { rig.notes.add("rate"); });
  rig.app.start();
  rig.clock.step_wall_clock(90min);
  CHECK(rig.slots.all() == Lines{"2030-01-01T01:00:00Z"});
  CHECK(rig.log.all().front() == "the wall clock stepped forward by 90min");
  rig.clock.advance(1h - 1ns);
  CHECK(rig.notes.all().empty());
  rig.clock.advance(1ns);
  CHECK(rig.notes.all().size() == 1);
}

TEST_CASE("a small step back repeats no slot, even across a reschedule") {
  Rig rig;
  const Job job = rig.app.schedule("job", cron("0/10 * * * * ?", "UTC"), rig.body());
  rig.app.start();
  rig.clock.advance(22s);
  rig.clock.step_wall_clock(-15s);
  SUBCASE("untouched") {}
  SUBCASE("rescheduled") { job.reschedule(cron("0/10 * * * * ?", "UTC")); }
  rig.clock.advance(25s);
  CHECK(rig.starts.all() == Seconds{10, 20, 45});
  CHECK(rig.slots.all().back() == "2030-01-01T00:00:30Z");
}

TEST_CASE("a step back by a month is a correction") {
  Rig rig;
  rig.app.schedule("job", cron("0 0 1 * * ?", "UTC"), rig.body(10min));
  rig.app.start();
  SUBCASE("between runs") { rig.clock.advance(2h); }
  SUBCASE("during a run") { rig.clock.advance(65min); }
  rig.clock.step_wall_clock(-std::chrono::days(31));
  rig.clock.advance(24h);
  CHECK(rig.slots.all() == Lines{"2030-01-01T01:00:00Z", "2029-12-02T01:00:00Z"});
  CHECK(rig.log.all() ==
        Lines{"the wall clock stepped back by 31d; cron schedules start over from the new time"});
}

TEST_CASE("a timer that wakes early gives no early run and no second one") {
  CHECK(starts_with_skew(-5ms, Misfire::once) == Seconds{10, 20, 30});
}

TEST_CASE("a timer that wakes 2 s late still runs the job") {
  for (const Misfire misfire : {Misfire::once, Misfire::skip, Misfire::all}) {
    CHECK(starts_with_skew(2s, misfire) == Seconds{12, 22, 32});
  }
}

TEST_CASE("moving a daily job to a time that has passed is no misfire") {
  Rig rig;
  const Job job = rig.app.schedule("job", cron("0 0 1 * * ?", "UTC"), rig.body());
  rig.app.start();
  rig.clock.advance(15h);
  job.reschedule(cron("0 0 2 * * ?", "UTC"));
  rig.clock.advance(12h);
  CHECK(rig.slots.all() == Lines{"2030-01-01T01:00:00Z", "2030-01-02T02:00:00Z"});
  CHECK(job.status().counts.skipped == 0);
}
