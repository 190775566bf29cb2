// What both stores promise of jobs. It runs once for each.

#include "schedule/delegate.hpp"
#include "store/database.hpp"
#include "support/errors.hpp"

using namespace mainspring;
using namespace test;

TEST_SUITE_BEGIN("contract");

TEST_CASE("each slot runs once, with a growing fencing token") {
  const Database database;
  Service service(database);
  service.schedule("tick", fixed_rate(20ms));
  service.app.start();
  REQUIRE(service.has_run(10));
  const auto runs = service.runs.all();
  for (std::size_t i = 1; i < runs.size(); ++i) {
    CHECK(runs[i].scheduled_time - runs[i - 1].scheduled_time == 20ms * (runs[i].missed + 1));
    CHECK(runs[i].fencing_token > runs[i - 1].fencing_token);
    CHECK(runs[i].attempt == 1);
  }
}

TEST_CASE("run_now runs a paused job") {
  const Database database;
  Gate gate;
  Service service(database);
  const Job job = service.app.schedule("manual", fixed_rate(1h, 1h), [&] { gate.pass(); });
  service.app.start();
  job.pause();
  CHECK(job.run_now());
  CHECK(eventually([&] { return gate.waiting == 1; }));
  CHECK(job.run_now());
  gate.open();
  CHECK(has_recorded(job, 2));
  CHECK(job.status().state == JobState::paused);
}

TEST_CASE("history is bounded, the latest first, and readable after the App has gone") {
  const Database database;
  std::shared_ptr<Store> store;
  std::vector<Run> runs;
  {
    Service service(database, {.node = "here", .history = 3});
    service.schedule("busy", fixed_rate(1ms));
    service.app.start();
    REQUIRE(service.has_run(8));
    CHECK(service.store->nodes().at(0).name == "here");
    CHECK(service.store->nodes().at(0).is_this_node);
    service.app.stop();
    store = service.store;
    runs = service.runs.all();
  }
  const auto history = store->history("busy", 100);
  REQUIRE(history.size() == 3);
  for (std::size_t i = 0; i < history.size(); ++i) {
    CHECK(history[i].fencing_token == runs[runs.size() - 1 - i].fencing_token);
    CHECK(history[i].node == "here");
  }
  CHECK(database.sql("SELECT count(*) FROM mainspring_history") == "3");
  CHECK(store->history("busy", 1).size() == 1);
  CHECK(store->history("unknown", 1).empty());
  CHECK(store->nodes().empty());
}

TEST_CASE("a fixed delay and a custom trigger follow the last run") {
  const Database database;
  Service service(database);
  const Job delayed = service.schedule("delayed", fixed_delay(30ms));
  const Job custom = service.schedule("custom", [](const TriggerContext& context) {
    return std::optional(context.last ? context.last->finished + 30ms : context.now);
  });
  service.app.start();
  for (const Job& job : {delayed, custom}) {
    REQUIRE(has_recorded(job, 3));
    const auto history = service.store->history(job.name(), 2);
    CHECK(history[0].times.scheduled == history[1].times.finished + 30ms);
  }
  check_error([&] { delayed.reschedule(custom.status().trigger); }, "no store can keep");
}

TEST_CASE("max_concurrent runs overlap, and no more") {
  const Database database;
  Gate gate;
  Service service(database, {.history = 1});
  const Job job =
      service.app.schedule("wide", fixed_rate(1ms), [&] { gate.pass(); }, {.max_concurrent = 3});
  service.schedule("witness", fixed_rate(10ms));
  service.app.start();
  CHECK(eventually([&] { return gate.waiting == 3; }));
  CHECK(service.has_run(service.runs.all().size() + 5));
  CHECK(gate.waiting == 3);
  CHECK(job.status().running == 3);
  gate.open();
  CHECK(has_recorded(job, 10));
  CHECK_FALSE(service.has_logged("database"));
}

TEST_CASE("a timeout stops the run and is recorded") {
  const Database database;
  Service service(database);
  const Job job = service.app.schedule("slow", once(), until_stopped, {.timeout = 20ms});
  service.app.start();
  REQUIRE(has_recorded(job, 1));
  CHECK(job.status().last_error == "timed out after 20ms");
  CHECK(service.store->history("slow", 1).at(0).result == RunResult::timed_out);
}

TEST_CASE("cancel keeps a job in the store, and purge forgets it") {
  const Database database;
  Service service(database);
  service.app.start();
  const Job first = service.schedule("job", fixed_rate(1h));
  REQUIRE(has_recorded(first, 1));
  first.cancel();
  const Job second = service.schedule("job", fixed_rate(1h));
  CHECK(has_recorded(second, 1));
  CHECK(service.runs.all().size() == 1);

  second.purge();
  CHECK(service.store->history("job", 10).empty());
  CHECK(database.sql("SELECT count(*) FROM mainspring_history") == "0");
  service.schedule("job", fixed_rate(1h));
  REQUIRE(service.has_run(2));
  CHECK(service.runs.all()[1].fencing_token > service.runs.all()[0].fencing_token);
}

TEST_CASE("a one-shot job that purges itself leaves nothing") {
  const Database database;
  Service service(database);
  service.app.start();
  service.app.schedule("job", once(), [&](const Run& run) {
    service.app.job("job").purge();
    service.runs.add(run);
  });
  CHECK(service.has_run(1));
  service.app.stop();
  CHECK(database.sql("SELECT count(*) FROM mainspring_jobs") == "0");
  CHECK(database.sql("SELECT count(*) FROM mainspring_history") == "0");
  CHECK_FALSE(service.has_logged("refused"));
}

TEST_CASE("jobs that no node has had for the retention are deleted") {
  const Database database;
  {
    Service service(database);
    for (int i = 0; i < 1100; ++i) service.schedule("gone " + std::to_string(i), once());
    service.schedule("kept", once());
    service.app.start();
    REQUIRE(service.has_run(1101));
  }
  Service service(database, {.retention = 1s});
  service.schedule("kept", once());
  const Job cancelled = service.schedule("cancelled", fixed_rate(1h, 1h));
  service.app.start();
  cancelled.cancel();
  CHECK(eventually([&] { return database.sql("SELECT count(*) FROM mainspring_jobs") == "1"; }));
  CHECK(database.sql("SELECT count(*) FROM mainspring_history") == "1");
  CHECK(service.runs.all().empty());
}

TEST_CASE("news of a cancelled job that comes late does not touch the next of its name") {
  const Database database;
  Service service(database);
  service.app.start();
  const Job old = service.schedule("job", fixed_rate(1h, 1h));
  old.cancel();
  const Job job = service.schedule("job", fixed_rate(1h, 1h));

  // The scheduler tells the store outside its lock, so another thread can overtake it.
  auto& delegate = dynamic_cast<detail::Delegate&>(*service.store);
  SUBCASE("its cancel") { delegate.withdraw("job"); }
  SUBCASE("its start") { delegate.declare(old, fixed_rate(1h, 1h), {}); }
  job.run_now();
  CHECK(service.has_run(1));
}

TEST_CASE("a job can change itself, and a node-scoped one is not stored") {
  const Database database;
  Service service(database);
  const Job job =
      service.app.schedule("shy", fixed_rate(1ms), [&] { service.app.job("shy").pause(); });
  service.schedule("local", fixed_rate(10ms), {.scope = Scope::node});
  service.app.start();
  REQUIRE(has_recorded(job, 1));
  CHECK(service.has_run(service.runs.all().size() + 5));
  CHECK(job.status().counts.runs == 1);
  CHECK(service.runs.all()[0].fencing_token == 0);
  CHECK(database.sql("SELECT count(*) FROM mainspring_jobs") == "1");
}

TEST_CASE("a busy executor holds up only its own jobs, and claims no more than it can start") {
  const Database database;
  Gate gate;
  Service service(database);
  service.app.add_executor("narrow", {.max_size = 2});
  std::vector<Job> slow;
  slow.reserve(6);
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
    slow.push_back(
        service.app.schedule(name, once(), [&] { gate.pass(); }, {.executor = "narrow"}));
  }
  service.schedule("other", fixed_rate(10ms));
  service.app.start();
  CHECK(eventually([&] { return gate.waiting == 2; }));
  CHECK(service.has_run(service.runs.all().size() + 5));
  int claimed = 0;
  for (const Job& job : slow) claimed += job.status().running;
  CHECK(claimed == 2);
  gate.open();
  for (const Job& job : slow) CHECK(has_recorded(job, 1));
}

TEST_CASE("thousands of jobs each run once") {
  const Database database;
  constexpr std::size_t count = 2500;
  Service service(database);
  for (std::size_t i = 0; i < count; ++i) service.schedule("job " + std::to_string(i), once());
  service.app.start();
  CHECK(service.has_run(count));
  service.app.stop();
  CHECK(service.runs.all().size() == count);
  CHECK(database.sql("SELECT count(*) FROM mainspring_history") == std::to_string(count));
}

TEST_CASE("names and errors stay text") {
  const Database database;
  const std::string name =
      std::string("'); DROP TABLE mainspring_jobs; \\ \"{,}\" 订单 \xff") + '\0' + 'x';
  Service service(database, {.node = name});
  const Job job = service.app.schedule(
      name, once(), [] { throw std::runtime_error("'\xfe" + std::string(100'000, 'x')); });
  service.app.start();
  REQUIRE(has_recorded(job, 1));
  const Store::PastRun run = service.store->history(name, 1).at(0);
  CHECK(run.node == name);
  CHECK(run.error == "'\xfe" + std::string(1998, 'x') + "...");
}

TEST_CASE("applications share a database and nothing in it") {
  const Database database;
  Service shop(database, {.application = "shop"});
  Service mail(database, {.application = "mail"});
  const Job shops = shop.schedule("job", fixed_rate(1h));
  const Job mails = mail.schedule("job", fixed_rate(1h));
  shop.app.start();
  mail.app.start();
  CHECK(shop.has_run(1));
  CHECK(mail.has_run(1));
  shops.pause();
  mails.run_now();
  CHECK(mails.status().state != JobState::paused);
  CHECK(shop.store->nodes().size() == 1);
}

TEST_CASE("a newer format is refused untouched") {
  const Database database;
  Service{database}.app.start();
  database.sql("UPDATE mainspring_format SET version = 99");
  check_error([&] { Service{database}; }, "the store has format 99");
  CHECK(database.sql("SELECT version FROM mainspring_format") == "99");
}

TEST_CASE("a damaged row is reported, and holds up no other job") {
  const Database database;
  {
    Service service(database);
    service.schedule("broken", fixed_rate(1h));
    service.app.start();
  }
  database.sql("UPDATE mainspring_jobs SET state = '999999999999 1 '");
  Service service(database);
  const Job broken = service.schedule("broken", fixed_rate(1h));
  service.schedule("sound", once());
  service.app.start();
  CHECK(service.has_run(1));
  CHECK(service.has_logged("broken cannot run: its stored record is damaged"));
  CHECK(service.app.health().level == Health::Level::degraded);
  check_error([&] { broken.pause(); }, "damaged");
  broken.purge();
  CHECK(eventually([&] { return service.app.health().level == Health::Level::up; }));
}

TEST_CASE("misuse is refused") {
  const Database database;
  const std::pair<StoreOptions, const char*> rows[] = {{{.application = "a b"}, "application"},
                                                       {{.application = ""}, "application"},
                                                       {{.lease = 1ms}, "lease"},
                                                       {{.timeout = 0s}, "timeout"},
                                                       {{.history = -1}, "history"},
                                                       {{.retention = 0s}, "retention"},
                                                       {{.call_retries = -1}, "call_retries"},
                                                       {{.call_backoff = -1s}, "call_backoff"}};
  for (const auto& row : rows) check_error([&] { (void)database.open(row.first); }, row.second);
  check_error([&] { (void)database.open()->nodes(); }, "App::use");

  Service service(database);
  check_error([&] { App().use(service.store); }, "one App only");
  check_error([&] { service.app.use(database.open({.application = "b"})); }, "only one store");
  App started;
  started.start();
  check_error([&] { started.use(database.open({.application = "b"})); }, "before the App starts");
}

TEST_SUITE_END();
