// What is particular to SQLite, and the rules of time: this store follows a manual clock.

#include <mainspring/sqlite.hpp>
#include "courier.mainspring.hpp"
#include "store/database.hpp"
#include "support/errors.hpp"

#include <fstream>

using namespace mainspring;
using namespace test;

namespace {

/// Each run since the last look, as "00:10 missed 2".
Lines slots(Service& service) {
  Lines lines;
  for (const Run& run : service.runs.take()) {
    lines.push_back(format_instant(run.scheduled_time).substr(11, 5) +
                    (run.missed != 0 ? " missed " + std::to_string(run.missed) : ""));
  }
  return lines;
}

}  // namespace

TEST_SUITE_BEGIN("sqlite");

TEST_CASE("downtime follows the misfire policy") {
  const std::pair<Misfire, Lines> rows[] = {{Misfire::once, {"00:40 missed 2", "00:50"}},
                                            {Misfire::skip, {"00:50"}},
                                            {Misfire::all, {"00:20", "00:30", "00:40", "00:50"}}};
  for (const auto& [misfire, wanted] : rows) {
    const Database database;
    const auto clock = std::make_shared<ManualClock>();
    const auto live_for = [&, policy = misfire](Duration time) {
      Service service(database, {}, clock);
      service.schedule("job", cron("*/10 * * * *", "UTC"), {.misfire = policy});
      service.app.start();
      clock->advance(time);
      return slots(service);
    };
    CHECK(live_for(15min) == Lines{"00:10"});
    clock->advance(30min);
    CHECK(live_for(10min) == wanted);
  }
}

TEST_CASE("stored jobs keep the rules of time") {
  const Database database;
  const auto clock = std::make_shared<ManualClock>();
  Service service(database, {}, clock);
  const TimePoint start = clock->now();
  const Trigger every_ten = cron("*/10 * * * *", "UTC");
  service.app.start();

  SUBCASE("time spent paused is not missed") {
    const Job job = service.schedule("job", every_ten);
    job.pause();
    clock->advance(35min);
    job.resume();
    clock->advance(5min);
    CHECK(slots(service) == Lines{"00:40"});
  }
  SUBCASE("a reschedule is no misfire") {
    const Job job = service.schedule("job", cron("0 1 * * *", "UTC"));
    clock->advance(15h);
    job.reschedule(cron("0 2 * * *", "UTC"));
    clock->advance(12h);
    CHECK(slots(service) == Lines{"01:00", "02:00"});
  }
  SUBCASE("bounds and run_at_start") {
    service.schedule("job", every_ten,
                     {.start_at = start + 15min, .end_at = start + 30min, .run_at_start = true});
    clock->advance(1h);
    CHECK(slots(service) == Lines{"00:00", "00:20", "00:30"});
    CHECK(service.app.job("job").status().state == JobState::finished);
  }
  SUBCASE("jitter delays the start, and is not lateness") {
    const Job job = service.schedule("job", every_ten, {.jitter = 5min});
    clock->advance(35min);
    CHECK(slots(service) == Lines{"00:10", "00:20", "00:30"});
    const RunTimes last = job.status().last_run.value();
    CHECK(last.started > last.scheduled);
    CHECK(job.status().counts.late == 0);
  }
  SUBCASE("slots that pass during a long run become one") {
    service.app.schedule("job", every_ten, [&](const Run& run) {
      service.runs.add(run);
      if (run.missed == 0) clock->sleep_for(25min, run.stop);
    });
    clock->advance(39min);
    CHECK(slots(service) == Lines{"00:10", "00:30 missed 1"});
    CHECK(service.has_logged("1 slot skipped, because its last run was still going"));
  }
  SUBCASE("a small step back repeats no slot, and a large one starts over") {
    service.schedule("job", every_ten);
    clock->advance(11min);
    clock->step_wall_clock(-5min);
    clock->advance(14min);
    CHECK(slots(service) == Lines{"00:10", "00:20"});
    clock->step_wall_clock(-720h);
    clock->advance(10min);
    CHECK(slots(service) == Lines{"00:30"});
    CHECK(service.has_logged("job starts over"));
  }
  SUBCASE("a custom trigger that throws is asked again") {
    service.schedule("job", [&](const TriggerContext& context) {
      if (context.now < start + 2s) throw std::runtime_error("not yet");
      return every_ten.next(context);
    });
    clock->advance(20min);
    CHECK(slots(service) == Lines{"00:10", "00:20"});
    CHECK(service.errors.all() == Lines(2, "job's trigger: not yet"));
  }
  SUBCASE("an idle store writes nothing") {
    service.schedule("job", cron("@yearly", "UTC"));
    clock->advance(1s);
    std::ifstream log(database.address + "-wal", std::ios::ate);
    const auto size = log.tellg();
    clock->advance(2400h);
    CHECK(log.seekg(0, std::ios::end).tellg() == size);
  }
}

TEST_CASE("finished jobs beyond the limit are let go, unless they have a handle") {
  const Database database;
  Service service(database);
  const Job held = service.schedule("held", once());
  service.app.start();
  REQUIRE(eventually([&] { return held.status().counts.runs == 1; }));
  const std::size_t count = max_finished_jobs + 500;
  for (std::size_t i = 0; i < count; ++i) service.schedule(std::to_string(i), once());
  CHECK(eventually([&] {
    return database.sql("SELECT count(*) FROM mainspring_history") == std::to_string(count + 1);
  }));
  service.app.stop();
  CHECK(service.app.jobs().size() == max_finished_jobs + 1);
  CHECK(held.status().state == JobState::finished);
}

TEST_CASE("a job is kept for 30 days from when a node last had it") {
  const Database database;
  const auto clock = std::make_shared<ManualClock>();
  StoreOptions options;
  SUBCASE("by default") {}
  SUBCASE("or for good") { options.retention = Duration::max(); }
  Service service(database, options, clock);
  service.app.start();
  const auto come_and_go = [&](int days_away) {
    const Job job = service.schedule("job", once());
    clock->advance(1s);
    job.cancel();
    clock->advance(std::chrono::days(days_away));
    return database.sql("SELECT count(*) FROM mainspring_jobs");
  };
  CHECK(come_and_go(29) == "1");
  CHECK(come_and_go(29) == "1");
  CHECK(come_and_go(33) == (options.retention == Duration::max() ? "1" : "0"));
  CHECK(service.runs.all().size() == 1);
}

TEST_CASE("the waiting calls of a removed object are reported") {
  const Database database;
  const auto clock = std::make_shared<ManualClock>();
  Service service(database, {.call_backoff = 10s}, clock);
  Courier& courier =
      service.app.add<Courier>([](const std::string&) { throw std::runtime_error("not now"); });
  service.app.start();
  courier.deliver("letter");
  clock->advance(1s);
  service.app.remove(courier);
  clock->advance(2min);
  CHECK(service.has_logged("Courier::deliver: stored calls"));
}

TEST_CASE("a stored call that hangs is named") {
  const Database database;
  const auto clock = std::make_shared<ManualClock>();
  Service service(database, {}, clock);
  Courier& courier = service.app.add<Courier>([&](const std::string&) { clock->sleep_for(2h); });
  service.app.start();
  courier.deliver("letter");
  clock->advance(61min);
  CHECK(service.app.health().problems.at(0).subject == "Courier::deliver");
  CHECK(service.has_logged("Courier::deliver: stuck: a call has not ended for 1h"));
  clock->advance(1h);
  CHECK(service.app.health().level == Health::Level::up);
}

TEST_CASE("a schedule with no time left is reported at each start") {
  const Database database;
  for (int start = 0; start < 2; ++start) {
    Service service(database);
    service.schedule("leap", cron("0 0 0 30 2 ?", "UTC"));
    const Job single = service.schedule("single", once());
    service.app.start();
    REQUIRE(has_recorded(single, 1));
    service.app.stop();
    CHECK(service.log.all() == Lines{"leap will never run: its schedule has no time left"});
  }
}

TEST_CASE("a second user of a file is refused until the first has stopped") {
  const Database database;
  Service first(database);
  check_error([&] { Service{database}; }, "another App of the application 'default' is using it");
  first.app.stop();
  CHECK_NOTHROW(Service{database});
}

TEST_CASE("a file that cannot be a store is named, and left as it is") {
  const Database database;
  std::ofstream(database.address) << std::string(200, 'x');
  check_error([&] { Service{database}; }, database.address + "': file is not a database");
  CHECK(std::ifstream(database.address, std::ios::ate).tellg() == 200);
  check_error([&] { App().use(sqlite(database.address + ".d/jobs.db")); }, "unable to open");
  check_error([] { App().use(sqlite(":memory:")); }, "needs the path of a file");
  check_error([] { App().use(sqlite("")); }, "needs the path of a file");
}

TEST_SUITE_END();
