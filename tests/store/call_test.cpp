// What both stores promise of durable calls. It runs once for each.

#include "courier.mainspring.hpp"
#include "store/database.hpp"
#include "support/errors.hpp"

#include <set>

using namespace mainspring;
using namespace test;

namespace {

Courier& add_courier(Service& service, Instance instance = {}) {
  return service.app.add<Courier>(
      std::move(instance), [&service](const std::string& parcel) { service.parcels.add(parcel); });
}

bool has_delivered(const Service& service, const Lines& parcels) {
  return eventually([&] { return service.parcels.all() == parcels; });
}

bool has_failed_call(const Service& service) {
  return eventually([&] { return !service.store->failed_calls(1).empty(); });
}

std::string stored_calls(const Database& database) {
  return database.sql("SELECT count(*) FROM mainspring_calls");
}

}  // namespace

TEST_SUITE_BEGIN("contract");

TEST_CASE("a durable call is stored before it returns, and runs after a restart") {
  const Database database;
  {
    Service service(database);
    add_courier(service).deliver("letter");
    CHECK(stored_calls(database) == "1");
  }
  Service service(database);
  add_courier(service);
  service.app.start();
  CHECK(has_delivered(service, {"letter"}));
  service.app.stop();
  CHECK(stored_calls(database) == "0");
}

TEST_CASE("a serial object's calls keep their arguments and their order, after its start hook") {
  const Database database;
  const Entry entry{"a \"b\"", Entry::Side::credit, 90s, {{"tax", {1.5, std::nullopt}}}};
  {
    Service service(database);
    Journal& journal = service.app.add<Journal>();
    for (int number = 0; number < 30; ++number) journal.post(number, entry);
  }
  Service service(database);
  service.app.start();
  const Journal& journal = service.app.add<Journal>();
  CHECK(eventually([&] { return journal.count == 30; }));
  service.app.stop();
  CHECK(journal.in_order);
  CHECK(journal.last == entry);
}

TEST_CASE("calls from many threads each run once") {
  const Database database;
  Service service(database);
  Courier& courier = add_courier(service);
  service.app.start();
  {
    std::vector<std::jthread> callers(8);
    int first = 0;
    for (std::jthread& caller : callers) {
      caller = std::jthread([&courier, from = first += 100] {
        for (int i = 0; i < 25; ++i) courier.deliver(std::to_string(from + i));
      });
    }
  }
  CHECK(eventually([&] { return service.parcels.all().size() >= 200; }));
  service.app.stop();
  const Lines parcels = service.parcels.all();
  CHECK(parcels.size() == 200);
  CHECK(std::set(parcels.begin(), parcels.end()).size() == 200);
}

TEST_CASE("a call that keeps failing is kept, and can be retried or discarded") {
  const Database database;
  std::atomic<bool> is_home = false;
  Service service(database, {.call_retries = 2, .call_backoff = 1ms});
  Courier& courier = service.app.add<Courier>([&](const std::string& parcel) {
    if (!is_home) throw std::runtime_error("nobody at home");
    service.parcels.add(parcel);
  });
  service.app.start();
  courier.deliver("vase");
  REQUIRE(has_failed_call(service));
  const Store::FailedCall call = service.store->failed_calls(10).at(0);
  CHECK(call.method == "Courier::deliver");
  CHECK(contains(call.arguments, "\"vase\""));
  CHECK(call.attempts == 3);
  CHECK(call.error == "nobody at home");
  CHECK(call.failed >= call.stored + 3ms);
  CHECK(service.errors.all() == Lines(3, "Courier::deliver: nobody at home"));
  CHECK(eventually([&] { return service.has_logged("is kept as failed"); }));
  CHECK(service.app.health().problems.at(0).subject == "Courier::deliver");

  SUBCASE("retry") {
    is_home = true;
    CHECK(service.store->retry_call(call.id));
    CHECK(has_delivered(service, {"vase"}));
  }
  SUBCASE("discard") { CHECK(service.store->discard_call(call.id)); }
  CHECK_FALSE(service.store->retry_call(call.id));
  CHECK_FALSE(service.store->discard_call(call.id));
  CHECK(eventually([&] { return service.app.health().level == Health::Level::up; }));
  service.app.stop();
  CHECK(stored_calls(database) == "0");
}

TEST_CASE("a call that no longer fits its method is kept and reported") {
  const Database database;
  Service service(database);
  add_courier(service).deliver("letter");
  database.sql("UPDATE mainspring_calls SET arguments = '[42, 43]'");
  service.app.start();
  REQUIRE(has_failed_call(service));
  CHECK(service.store->failed_calls(1)[0].arguments == "[42, 43]");
  CHECK(service.errors.all().size() == 1);
  CHECK(service.parcels.all().empty());
}

TEST_CASE("a call whose method is gone waits for it, and is reported") {
  const Database database;
  {
    Service service(database);
    add_courier(service, {"acme"}).deliver("letter");
  }
  Service service(database);
  add_courier(service, {"globex"});
  service.app.start();
  REQUIRE(eventually([&] { return service.has_logged("acme/Courier::deliver: stored calls"); }));
  CHECK(service.app.health().level == Health::Level::degraded);
  CHECK(service.parcels.all().empty());
  add_courier(service, {"acme"});
  CHECK(has_delivered(service, {"letter"}));
  CHECK(service.app.health().level == Health::Level::up);
}

TEST_CASE("a stop waits for the running call, and leaves the others stored") {
  const Database database;
  Service service(database);
  service.app.add_executor("async", {.max_size = 1});
  Courier& courier = service.app.add<Courier>([&](const std::string& parcel) {
    service.parcels.add(parcel);
    until_stopped(service.app.stop_token());
  });
  for (const char* parcel : {"a", "b", "c"}) courier.deliver(parcel);
  service.app.start();
  REQUIRE(has_delivered(service, {"a"}));
  service.app.stop();
  CHECK(service.parcels.all() == Lines{"a"});
  CHECK(database.sql("SELECT count(*) FROM mainspring_calls WHERE node IS NULL AND attempts = 0") ==
        "2");
  check_error<CallError>([&] { courier.deliver("late"); }, "Courier::deliver");
}

TEST_CASE("a removed object's calls wait for the next of its name") {
  const Database database;
  Service service(database);
  Courier& courier = add_courier(service);
  courier.deliver("letter");
  check_error([&] { add_courier(service); }, "already a durable method named Courier::deliver");
  service.app.remove(courier);
  service.app.start();
  add_courier(service);
  CHECK(has_delivered(service, {"letter"}));
}

TEST_CASE("a call can remove its own object, and another can take the name at once") {
  const Database database;
  Service service(database);
  service.app
      .add<Courier>(Instance{"acme"},
                    [&](const std::string& parcel) {
                      service.parcels.add(parcel);
                      service.app.remove("acme");
                      add_courier(service, {"acme"}).deliver("second");
                    })
      .deliver("first");
  service.app.start();
  CHECK(has_delivered(service, {"first", "second"}));
  service.app.stop();
  CHECK(service.errors.all().empty());
  CHECK(stored_calls(database) == "0");
}

TEST_CASE("a claimed call does not start once its object is being removed") {
  const Database database;
  Record<std::function<void()>> tasks;
  Service service(database);
  service.app.add_executor("held", make_executor([&](auto task) { tasks.add(task); }));
  service.app.add_executor("other", {.max_size = 1});
  service.app.set_async_executor("held");
  add_courier(service, {"acme"}).deliver("letter");
  service.app.start();
  CHECK(eventually([&] { return !tasks.all().empty(); }));
  service.app.submit("other", [&] { service.app.remove("acme"); }).get();
  for (const auto& task : tasks.take()) task();
  service.app.stop();
  CHECK(service.parcels.all().empty());
  CHECK(database.sql("SELECT count(*) FROM mainspring_calls WHERE node IS NULL AND attempts = 0") ==
        "1");
}

TEST_CASE("a method that always has calls does not shut out another") {
  const Database database;
  Service service(database);
  service.app.add_executor("async", {.max_size = 1});
  Courier* busy = nullptr;
  busy = &service.app.add<Courier>(Instance{"a"}, [&](const std::string& parcel) {
    busy->deliver(parcel);
    std::this_thread::sleep_for(15ms);  // Quick calls are claimed several at a time.
  });
  busy->deliver("again");
  add_courier(service, {"b"}).deliver("letter");
  service.app.start();
  CHECK(has_delivered(service, {"letter"}));
  service.app.stop();
}

TEST_CASE("idle durable methods and serial objects cost a call nothing") {
  // The store asks an executor for its figures whenever it considers claiming for it.
  struct Counting final : Executor {
    void execute(Task&& task) override { pool.execute(std::move(task)); }
    [[nodiscard]] ExecutorStats stats() const override { return ++looks, pool.stats(); }
    ThreadPool pool;
    mutable std::atomic<int> looks = 0;
  };
  constexpr int idle_objects = 3000;
  const Database database;
  const auto executor = std::make_shared<Counting>();
  Service service(database);
  service.app.add_executor("async", executor);
  Courier& courier = add_courier(service);
  for (int i = 0; i < idle_objects; ++i) service.app.add<Journal>(Instance{std::to_string(i)});
  service.app.start();
  for (std::size_t sent = 1; sent <= 20; ++sent) {
    courier.deliver("letter");
    REQUIRE(eventually([&] { return service.parcels.all().size() == sent; }));
  }
  CHECK(executor->looks >= 20);
  CHECK(executor->looks < idle_objects);
}

TEST_CASE(
    "a stored call is a run: it has its method's options, RetryAfter, GiveUp and interceptors") {
  const Database database;
  Service service(database, {.call_retries = 0});
  service.app.around([&](Invocation& call) {
    if (call.method()) service.parcels.add(std::string(call.argument<std::string_view>(0)));
    call.proceed();
  });
  std::function<void(const Run&)> fourth;
  std::string last_error = "bang";
  int attempts = 5;
  SUBCASE("its retries run out") {
    fourth = [](const Run&) { throw std::runtime_error("bang"); };
  }
  SUBCASE("it gives up") {
    fourth = [](const Run&) { throw GiveUp("no use"); }, last_error = "no use", attempts = 4;
  }
  SUBCASE("it times out") {
    fourth = [](const Run& run) { until_stopped(run.stop), throw GiveUp("too slow"); },
    last_error = "too slow", attempts = 4;
  }
  Express& express = service.app.add<Express>([&] {
    service.runs.add(this_run());
    if (this_run().attempt <= 3) throw RetryAfter(1ms);
    fourth(this_run());
  });
  service.app.start();
  express.deliver("vase");
  REQUIRE(has_failed_call(service));
  const Store::FailedCall call = service.store->failed_calls(1).at(0);
  CHECK(call.error == last_error);
  CHECK(call.attempts == attempts);
  CHECK(service.runs.all().back().attempt == attempts);
  CHECK(service.parcels.all() == Lines(static_cast<std::size_t>(attempts), "vase"));
}

TEST_CASE("a durable method needs a store, and its arguments have a limit") {
  check_error([] { App().add<Courier>(nullptr); }, "needs a store");
  const Database database;
  Service service(database);
  check_error([&] { add_courier(service).deliver(std::string(16 << 20, 'x')); }, "16 MiB");
}

TEST_SUITE_END();
