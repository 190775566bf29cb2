// Calls, jobs and hooks are all runs, and have the same retries, timeouts, events and health.
#include "runs.mainspring.hpp"
#include "support/rig.hpp"

using namespace mainspring;
using namespace test;

namespace {

/// Notes each step as "3 label 2": the time, the text and the attempt. Then does what it is told.
struct RunRig : Rig {
  using Rig::Rig;

  Carrier::Step step() {
    return [this](const std::string& text) {
      notes.add(std::to_string(static_cast<int>(seconds())) + " " + text + " " +
                std::to_string(this_run().attempt));
      then(text, this_run().attempt);
    };
  }

  std::function<void(const std::string&, int)> then = [](const std::string&, int) {};
  Carrier& carrier = app.add<Carrier>(step());
};

void fail_until(RunRig& rig, int good_attempt) {
  rig.then = [good_attempt](const std::string&, int attempt) {
    if (attempt < good_attempt) throw std::runtime_error("bang " + std::to_string(attempt));
  };
}

}  // namespace

TEST_CASE("a call is retried with its arguments whole, and holds no thread meanwhile") {
  RunRig rig(Config().set("executors.async.max_size", 1));
  fail_until(rig, 3);
  Future<int> attempts = rig.carrier.weigh({"box", {1}});
  rig.clock.advance(0s);
  CHECK(rig.app.submit([] { return 1; }).get() == 1);
  rig.idle();
  CHECK(attempts.get() == 3);
  CHECK(rig.notes.all() == Lines{"0 box 1", "1 box 2", "3 box 3"});
  CHECK(rig.errors.all() == Lines{"Carrier::weigh: bang 1", "Carrier::weigh: bang 2"});
}

TEST_CASE("the last error goes to the Future, or else to the handler") {
  RunRig rig;
  fail_until(rig, 99);
  Future<int> result = rig.carrier.weigh({"box", {}});
  rig.idle();
  CHECK(error_of([&] { result.get(); }) == "bang 3");
  CHECK(rig.errors.take().size() == 2);
  rig.carrier.ship({"box", {}});
  rig.idle();
  CHECK(rig.errors.all() ==
        Lines{"Carrier::ship: bang 1", "Carrier::ship: bang 2", "Carrier::ship: bang 3"});
}

TEST_CASE("RetryAfter uses up no retry, and GiveUp all of them") {
  RunRig rig;
  rig.then = [](const std::string&, int attempt) {
    if (attempt <= 3) throw RetryAfter(30s);
    if (attempt == 4) throw std::runtime_error("bang");
    throw GiveUp("no such address");
  };
  Future<int> result = rig.carrier.weigh({"box", {}});
  rig.idle();
  CHECK_THROWS_WITH_AS(result.get(), "no such address", GiveUp);
  CHECK(rig.notes.all() == Lines{"0 box 1", "30 box 2", "60 box 3", "90 box 4", "91 box 5"});
  CHECK(rig.errors.all() == Lines{"Carrier::weigh: bang"});
}

TEST_CASE("a call without options can ask for a retry, unless its arguments are gone") {
  RunRig rig;
  rig.then = [](const std::string&, int attempt) {
    if (attempt == 1) throw RetryAfter(2h);
  };
  const std::string text(200, 'x');
  rig.carrier.note(text);
  rig.clock.advance(90min);
  CHECK(!rig.has_problem("Carrier::note", ""));
  rig.idle();
  CHECK(rig.notes.take() == Lines{"0 " + text + " 1", "7200 " + text + " 2"});
  CHECK(rig.errors.all().empty());

  rig.carrier.label("Ada, ", text, ", Leeds");
  rig.idle();
  CHECK(rig.notes.take().at(1).ends_with("Ada, " + text + ", Leeds 2"));

  rig.carrier.stack({});
  rig.idle();
  CHECK(rig.notes.all().size() == 1);
  CHECK(rig.errors.all().at(0).starts_with(
      "Carrier::stack: it cannot be tried again, because an argument was moved"));
}

TEST_CASE("a coroutine knows its run after a co_await, and is retried") {
  RunRig rig;
  fail_until(rig, 2);
  Future<int> attempts = rig.app.submit([&] { return rig.carrier.track("box"); });
  rig.idle();
  CHECK(attempts.get() == 2);
  CHECK(rig.notes.all() == Lines{"0 box 1", "1 box 2"});
  CHECK(this_run().attempt == 1);
  CHECK(!this_run().stop.stop_possible());
}

TEST_CASE("a call's timeout asks it to stop and is reported, and one that goes on is stuck") {
  RunRig rig;
  rig.then = [&](const std::string& label, int) {
    rig.clock.sleep_for(1min, label == "deaf" ? std::stop_token() : this_run().stop);
  };
  Future<int> polite = rig.carrier.weigh({"polite", {}});
  rig.clock.advance(10s);
  CHECK(polite.get() == 1);
  CHECK(rig.errors.take() == Lines{"Carrier::weigh: timed out after 10s"});
  CHECK(!rig.has_problem("Carrier::weigh", ""));

  rig.carrier.weigh({"deaf", {}});
  rig.clock.advance(10s);
  CHECK(rig.has_problem("Carrier::weigh", "stuck: a call goes on past its timeout"));
  rig.idle();
  CHECK(!rig.has_problem("Carrier::weigh", ""));
}

TEST_CASE("a call that hangs is named, however many others come and go") {
  RunRig rig;
  rig.then = [&](const std::string& text, int) { rig.clock.sleep_for(text == "hang" ? 3h : 7min); };
  rig.app.schedule("others", fixed_rate(5min), [&] { rig.carrier.note("other"); });
  rig.app.start();
  rig.clock.advance(2h);
  CHECK(rig.app.health().level == Health::Level::up);
  rig.carrier.note("hang");
  rig.clock.advance(50min);
  CHECK(rig.app.health().level == Health::Level::up);
  rig.clock.advance(20min);
  CHECK(rig.has_problem("Carrier::note", "stuck: a call has not ended for 1h"));
  rig.clock.advance(2h);
  CHECK(rig.app.health().level == Health::Level::up);
  CHECK(rig.log.all() == Lines{"Carrier::note: stuck: a call has not ended for 1h"});
  rig.app.stop({.timeout = 1h});
}

TEST_CASE("a retry that waits ends with a cancel, a removal or a stop, and says why it waited") {
  RunRig rig;
  fail_until(rig, 2);
  Future<int> result = rig.carrier.weigh({"box", {}});
  rig.clock.advance(0s);
  std::string expected =
      "attempt 2 of a call of Carrier::weigh (after: bang 1) did not run: its executor has shut "
      "down";
  SUBCASE("cancel") { result.cancel(), expected = "a call of Carrier::weigh was cancelled"; }
  SUBCASE("remove") { rig.app.remove(rig.carrier); }
  SUBCASE("stop") { rig.app.stop(); }
  CHECK(error_of([&] { result.get(); }) == expected);
  rig.idle();
  CHECK(rig.seconds() == 0);
  rig.clock.advance(1min);
  CHECK(rig.notes.all().size() == 1);
}

TEST_CASE("on the real clock, waits are spread by up to a quarter") {
  constexpr Duration backoff = 1h;
  App app;
  app.on_error([](const Failure&) {});
  app.start();
  std::vector<Duration> waits;
  for (int i = 0; i < 20; ++i) {
    const Job job = app.schedule(std::to_string(i), once(), [] { throw 1; },
                                 {.retries = 1, .backoff = backoff});
    REQUIRE(eventually([&] { return job.status().counts.failures == 1 && job.status().next_run; }));
    waits.push_back(*job.status().next_run - job.status().last_run->finished);
  }
  app.cancel_all();
  const auto [least, most] = std::ranges::minmax(waits);
  CHECK(least >= backoff - 1s);
  CHECK(most <= backoff + backoff / 4 + 1s);
  CHECK(most - least > 1min);
}

TEST_CASE("configuration changes a method's options, for its class or one instance, and reloads") {
  RunRig rig(
      Config().set("calls.Carrier::post.retries", 1).set("calls.acme/Carrier::post.backoff", "5s"));
  fail_until(rig, 99);
  Carrier& acme = rig.app.add<Carrier>(Instance{"acme"}, rig.step());
  rig.app.start();
  for (Carrier* carrier : {&rig.carrier, &acme}) {
    carrier->post({"box", {}});
    rig.idle();
  }
  CHECK(rig.notes.take() == Lines{"0 box 1", "1 box 2", "1 box 1", "6 box 2"});

  CHECK(error_of([&] { rig.app.reload(Config().set("calls.Carrier::psot.retries", 1)); })
            .ends_with(
                "there is no async method named 'Carrier::psot'; did you mean 'Carrier::post'?"));
  CHECK(error_of([&] {
          rig.app.reload(Config().set("calls.Carrier::post.timeout", 5));
        }).ends_with(R"(timeout needs a unit, as in "5s" or "5ms")"));
  rig.app.reload(Config().set("calls.Carrier::ship.retries", 0));
  rig.carrier.post({"post", {}});
  rig.idle();
  rig.carrier.ship({"ship", {}});
  rig.idle();
  CHECK(rig.notes.all() == Lines{"6 post 1", "6 ship 1"});
}

TEST_CASE("hooks have retries and timeouts, and an async job has its method's") {
  RunRig rig;
  rig.then = [&](const std::string& text, int attempt) {
    if (text == "close") return void(rig.clock.sleep_for(1h, this_run().stop));
    if (attempt == 1) throw std::runtime_error("not yet");
  };
  rig.app.add<Depot>(rig.step());
  rig.app.start();
  rig.clock.advance(70s);
  CHECK(!rig.app.stop());
  CHECK(rig.notes.all() == Lines{"0 open 1", "3 open 2", "63 sweep 1", "65 sweep 2", "73 close 1"});
  CHECK(rig.errors.all() ==
        Lines{"Depot::open: not yet", "Depot::sweep: not yet", "Depot::close: timed out after 4s"});
}

TEST_CASE("a run listener hears of calls, jobs and hooks, and a job listener only of jobs") {
  RunRig rig;
  rig.then = [](const std::string& text, int attempt) {
    if (text == "box" && attempt == 1) throw RetryAfter(1s);
    if (text == "box") throw GiveUp("lost");
  };
  Record<std::string> heard;
  rig.listen();
  rig.app.on_run_event([&](const RunEvent& event) {
    heard.add(std::string(event.job) + " " + std::string(to_string(event.kind)));
  });
  rig.app.add<Depot>(rig.step());
  rig.app.start();
  rig.carrier.ship({"box", {}});
  rig.clock.advance(1min);
  rig.app.stop();
  CHECK(heard.all() == Lines{"Depot::open started", "Depot::open finished", "Carrier::ship started",
                             "Carrier::ship postponed", "Carrier::ship started",
                             "Carrier::ship failed", "Depot::sweep started",
                             "Depot::sweep finished", "Depot::close started",
                             "Depot::close finished"});
  CHECK(rig.events.all() == Lines{"60 Depot::sweep started", "60 Depot::sweep finished"});
}
