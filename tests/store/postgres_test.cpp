// Several nodes in one process. cluster_test.py has those that are killed, frozen or cut off.

#include <mainspring/postgres.hpp>
#include "courier.mainspring.hpp"
#include "store/database.hpp"

using namespace mainspring;
using namespace test;

namespace {

// So long that only a notification can wake a node in time.
const StoreOptions sleepy{.lease = 1h};

}  // namespace

TEST_SUITE_BEGIN("postgres");

TEST_CASE("changes are shared at once, and a cancel is local") {
  const Database database;
  Service a(database, sleepy), b(database, sleepy);
  const Job here = a.schedule("job", fixed_rate(1h, 1h));
  const Job there = b.schedule("job", fixed_rate(1h, 1h));
  a.app.start();
  b.app.start();
  CHECK(a.store->nodes().size() == 2);

  here.pause();
  CHECK(eventually([&] { return there.status().state == JobState::paused; }));
  here.reschedule(fixed_rate(10ms));
  CHECK(eventually([&] { return there.status().trigger.text() == "fixed_rate = 10ms"; }));
  here.resume();
  here.cancel_and_wait();
  const std::size_t before = a.runs.all().size();
  CHECK(b.has_run(b.runs.all().size() + 5));
  CHECK(a.runs.all().size() == before);
}

TEST_CASE("a node takes the jobs and calls that a full one cannot start") {
  const Database database;
  Gate gate;
  Service full(database, sleepy), free(database, sleepy);
  full.app.add_executor("one", {.max_size = 1});
  full.app.set_async_executor("one");
  full.app.set_scheduler_executor("one");
  full.app.submit([&] { gate.pass(); });
  REQUIRE(eventually([&] { return gate.waiting == 1; }));
  for (Service* service : {&full, &free}) {
    service->app.add<Courier>([service](const std::string& text) { service->parcels.add(text); });
    service->app.start();
    for (const char* name : {"a", "b", "c"}) service->schedule(name, once());
  }
  CHECK(free.has_run(3));
  full.app.get<Courier>().deliver("letter");
  CHECK(eventually([&] { return free.parcels.all() == Lines{"letter"}; }));
  gate.open();
}

TEST_CASE("a claim that does not get to start is given back") {
  const Database database;
  Record<std::function<void()>> never_run;
  Service stalled(database, {.lease = 1s}), sound(database, {.lease = 1s});
  stalled.app.add_executor("pit", make_executor([&](auto task) { never_run.add(task); }));
  stalled.schedule("job", once(), {.executor = "pit"});
  stalled.app.start();
  CHECK(eventually([&] { return !never_run.all().empty(); }));
  sound.schedule("job", once());
  sound.app.start();
  CHECK(sound.has_run(1));
  for (const auto& task : never_run.take()) task();
  stalled.app.stop({.queued = Queued::refuse});
  CHECK(stalled.runs.all().empty());
}

TEST_CASE("a job that only another node has outlasts the retention") {
  const Database database;
  Service owner(database), other(database, {.retention = 1s});
  owner.schedule("job", once());
  owner.app.start();
  REQUIRE(eventually([&] { return !owner.store->history("job", 1).empty(); }));
  const Job witness = other.schedule("witness", Trigger());
  other.app.start();
  witness.cancel();
  CHECK(eventually([&] {
    return database.sql("SELECT count(*) FROM mainspring_jobs WHERE name = 'witness'") == "0";
  }));
  CHECK(owner.store->history("job", 1).size() == 1);
  CHECK(owner.runs.all().size() == 1);
}

TEST_CASE("a lease is renewed past the deadline of a stop") {
  const Database database;
  Gate gate;
  Service service(database, {.lease = 1s});
  const Job job = service.app.schedule("stubborn", once(), [&] { gate.pass(); });
  service.app.start();
  CHECK(eventually([&] { return gate.waiting == 1; }));
  CHECK(service.app.stop({.timeout = 1ms}).has_value());
  const TimePoint seen = service.store->nodes().at(0).last_seen;
  CHECK(eventually([&] { return service.store->nodes().at(0).last_seen > seen + 1s; }));
  gate.open();
  CHECK(eventually([&] { return service.store->nodes().empty(); }));
}

TEST_CASE("a log handler that blocks does not hold the lease up") {
  const Database database;
  Gate gate;
  Service service(database, {.lease = 1s});
  service.app.on_log([&](LogLevel, std::string_view line) {
    if (contains(line, "has been silent")) gate.pass();
  });
  service.app.start();
  database.sql(
      "CREATE TEMP TABLE dead AS SELECT * FROM mainspring_nodes; "
      "UPDATE dead SET id = id + 1, name = 'dead'; INSERT INTO mainspring_nodes SELECT * FROM "
      "dead");
  CHECK(eventually([&] { return gate.waiting == 1; }));
  const TimePoint seen = service.store->nodes().at(0).last_seen;
  CHECK(eventually([&] { return service.store->nodes().at(0).last_seen > seen + 1s; }));
  gate.open();
}

TEST_CASE("an idle node asks nothing between renewals") {
  const Database database;
  Service idle(database, sleepy);
  idle.schedule("job", cron("@yearly", "UTC"));
  idle.app.start();
  const std::string label = "mainspring-" + database.sql("SELECT id FROM mainspring_nodes");
  CHECK(eventually([&] {
    return database.sql(
               "SELECT max(query_start) < now() - interval '1.5s' FROM pg_stat_activity "
               "WHERE application_name = '" +
               label + "'") == "t";
  }));
}

TEST_CASE("a step of the database's clock is noticed") {
  const Database database;
  Service service(database, {.lease = 1s});
  service.schedule("job", once(1h));
  service.app.start();
  database.sql(
      "CREATE OR REPLACE FUNCTION mainspring_now() RETURNS bigint LANGUAGE sql STABLE AS "
      "'SELECT (extract(epoch FROM statement_timestamp()) * 1000 + 3600000)::bigint * 1000000'");
  CHECK(service.has_run(1));
}

TEST_CASE("a URL is read as people save it") {
  const Database database;
  App app;
  CHECK_NOTHROW(
      app.use(postgres("\xef\xbb\xbf PostgreSQL" + database.address.substr(10) + " \r\n")));
  app.start();
  CHECK(app.health().level == Health::Level::up);
}

TEST_CASE("a refused login or a bad URL is an error that does not hold the password") {
  const Database database;
  const std::string server = database.address.substr(database.address.find('@'));
  const std::pair<std::string, const char*> rows[] = {
      {"postgresql://mainspring:hunter2" + server, "password authentication failed"},
      {"postgresql://mainspring:a@hunter2" + server, "%40"},
      {"postgresql://mainspring:hunter2/a" + server, "%2F"},
      {"postgresql://mainspring:hunter2%zz" + server, "cannot read the URL"},
      {"postgre://mainspring:hunter2" + server, "cannot read the URL"},
      {"password='hunter2", "cannot read the URL"},
      {"postgresql://127.0.0.1:hunter2", "port"},
      {database.address + "&user=mainspring%3BPassword%3Dhunter2", "inside its user"},
      {" ", "the URL is empty"}};
  for (const auto& row : rows) {
    const std::string message = error_of([&] { App().use(postgres(row.first)); });
    CAPTURE(message);
    CHECK(contains(message, row.second));
    CHECK_FALSE(contains(message, "hunter2"));
  }
}

TEST_SUITE_END();
