// Handlers, callbacks and continuations that call back into the App.
#include "support/rig.hpp"

using namespace mainspring;
using namespace test;

TEST_CASE("an error handler can stop the App, wherever the error comes from") {
  Rig rig;
  rig.app.add_executor(
      "full", {.max_size = 1, .queue_capacity = 0, .rejection_policy = Rejection::discard});
  rig.app.on_error([&](const Failure& failure) {
    rig.errors.add(failure.source);
    rig.app.stop();
  });
  const auto fail_later = [&] {
    rig.gate.pass();
    throw std::runtime_error("bang");
  };
  SUBCASE("a call") { rig.app.site("full").post(fail_later); }
  SUBCASE("a Future that nobody reads") { rig.app.submit("full", fail_later); }
  SUBCASE("a refused call") {
    rig.app.site("full").post([&] { rig.gate.pass(); });
    rig.app.site("full").post([] {});
  }
  rig.gate.open();
  rig.idle();
  CHECK(rig.app.stop_token().stop_requested());
  CHECK(!rig.app.stop());
  CHECK(rig.errors.all() == Lines{"submit(full)"});
}

TEST_CASE("a call that an error handler makes during the drain is run") {
  Rig rig;
  rig.app.on_error([&](const Failure&) { rig.app.site().post([&] { rig.notes.add("paged"); }); });
  rig.app.site().post([&] {
    rig.gate.pass();
    throw std::runtime_error("bang");
  });
  auto stopped = rig.app.async_stop();
  rig.gate.open();
  CHECK(!stopped.get());
  CHECK(rig.notes.all() == Lines{"paged"});
}

TEST_CASE("so is one that it makes on hearing of a timeout") {
  Rig rig;
  rig.app.on_error([&](const Failure&) { rig.app.site().post([&] { rig.notes.add("paged"); }); });
  rig.app.schedule("slow", once(), [&] { rig.clock.sleep_for(5s); }, {.timeout = 2s});
  rig.app.start();
  rig.clock.advance(1s);
  auto stopped = rig.app.async_stop();
  rig.clock.advance(4s);
  CHECK(!stopped.get());
  CHECK(rig.notes.all() == Lines{"paged"});
}

TEST_CASE("what a job's run leaves behind is destroyed with no lock held") {
  struct Holding : std::runtime_error {
    explicit Holding(Job held) : runtime_error("bang"), job(std::move(held)) {}
    Job job;
  };
  Rig rig;
  rig.app.on_error([&](const Failure& failure) {
    rig.errors.add(failure.message + " " + std::to_string(rig.app.jobs().size()));
  });
  SUBCASE("a Future with an error that nobody has read") {
    rig.app.schedule("job", once(), [&] {
      Future<void> call = rig.app.submit([&] {
        rig.clock.sleep_for(1h, this_run().stop);
        throw std::runtime_error("bang");
      });
      if (!call.wait_for(1s)) call.cancel();
      rig.clock.sleep_for(1s);
      return call;
    });
    rig.app.start();
    rig.clock.advance(2s);
    CHECK(rig.errors.all().at(0) == "bang 1");
  }
  SUBCASE("an exception that holds its cancelled job") {
    rig.app.schedule("job", once(), [&] {
      const Job job = rig.app.job("job");
      job.cancel();
      throw Holding(job);
    });
    rig.app.start();
    rig.clock.advance(1s);
    CHECK(rig.errors.all() == Lines{"bang 0"});
  }
}

TEST_CASE("a cancelled job's stop request reaches no other job") {
  Rig rig;
  rig.app.start();
  std::atomic<int> runs = 0;
  const Job first = rig.app.schedule(
      "first", {},
      [&] { runs++ == 0 ? rig.clock.sleep_for(2s, this_run().stop) : rig.clock.sleep_for(3s); },
      {.max_concurrent = 2});
  for (int run = 0; run < 2; ++run) {
    first.run_now();
    rig.clock.advance(1s);
  }
  first.cancel();
  rig.clock.advance(2s);
  rig.app.schedule("second", fixed_rate(10s),
                   [&](const std::stop_token& stop) {
                     rig.notes.add(stop.stop_requested() ? "stopped" : "free");
                     rig.clock.sleep_for(2s);
                   },
                   {.timeout = 1s});
  rig.clock.advance(15s);
  CHECK(rig.notes.all() == Lines{"free", "free"});
}

TEST_CASE("a stop callback can stop the App") {
  App app;
  Future<std::optional<Overrun>> inner = Overrun{};
  const std::stop_callback again(app.stop_token(), [&] {
    app.stop();
    inner = app.async_stop();
  });
  CHECK(!app.stop());
  CHECK(!inner.get());
}

TEST_CASE("a continuation can wait, however deep in a chain") {
  Promise<int> first;
  Future<int> last = first.future();
  for (int i = 0; i < 200; ++i) {
    last = last.then([](int sum) {
      Promise<int> one;
      Future<int> next = one.future().then([sum](int more) { return sum + more; });
      one.set_value(1);
      return next.get();
    });
  }
  first.set_value(0);
  CHECK(last.get() == 200);
}

TEST_CASE("a run that a user's executor leaves untouched is skipped") {
  struct Careless final : Executor {
    void execute(Task&& /*task*/) override {}
  };
  Rig rig;
  rig.listen();
  rig.app.add_executor("careless", std::make_shared<Careless>());
  rig.app.schedule("job", once(1s), rig.body(), {.executor = "careless"});
  rig.app.start();
  rig.clock.advance(1s);
  CHECK(rig.events.all() == Lines{"1 job skipped 1 rejected"});
}

TEST_CASE("an argument's destructor, and a late continuation, can stop the App") {
  App app;
  SUBCASE("an argument") {
    app.site().post([held = std::shared_ptr<void>(nullptr, [&](void*) { app.stop(); })] {});
  }
  SUBCASE("a continuation") {
    Promise<void> promise;
    app.add_executor("inline", std::make_shared<InlineExecutor>());
    app.submit("inline", [&] { return promise.future(); }).then([&] { app.stop(); });
    promise.set_value();
  }
  CHECK(eventually([&] { return app.stop_token().stop_requested(); }));
  CHECK(!app.stop());
}

TEST_CASE("a log handler can stop the App at the stop's deadline") {
  Rig rig;
  rig.app.on_log([&](LogLevel, std::string_view line) {
    rig.log.add(std::string(line));
    CHECK(!rig.app.stop());
  });
  rig.app.site().post([&] { rig.clock.sleep_for(1h); });
  rig.clock.advance(0s);
  CHECK(rig.app.stop());
  CHECK(rig.log.all().size() == 1);
}

TEST_CASE("an argument whose copy and destructor post to the same pool does not meet its lock") {
  struct Chatty {
    Chatty(const CallSite& to, std::atomic<int>& count) noexcept : site(to), heard(count) {}
    Chatty(const Chatty& other) noexcept : site(other.site), heard(other.heard) { speak(); }
    ~Chatty() { speak(); }
    void speak() const noexcept {
      site.post([&count = heard] { ++count; });
    }
    const CallSite& site;
    std::atomic<int>& heard;
  };
  std::atomic<int> heard = 0, ran = 0;
  Rig rig;
  const CallSite& site = rig.app.site();
  for (int i = 0; i < 1000; ++i) site.post([&ran, argument = Chatty(site, heard)] { ++ran; });
  rig.idle();
  CHECK(ran == 1000);
  CHECK(heard >= 1000);
}

TEST_CASE("a custom trigger's and a body's last owner can use the App") {
  Rig rig;
  const auto farewell = [&] {
    return std::shared_ptr<void>(
        nullptr, [&](void*) { rig.notes.add(std::to_string(rig.app.jobs().size())); });
  };
  const Job job = rig.app.schedule(
      "job",
      [&, held = farewell()](const TriggerContext& context) {
        rig.app.job("job").reschedule(once(1s));
        return context.now + 1h;
      },
      [held = farewell()] {});
  rig.app.start();
  CHECK(rig.notes.take() == Lines{"1"});
  job.cancel();
  CHECK(rig.notes.take() == Lines{"0"});
}

TEST_CASE("one job waits in cancel_and_wait while others sleep on the manual clock") {
  for (int round = 0; round < 20; ++round) {
    Rig rig;
    const Job slow = rig.app.schedule("slow", once(), [&] { rig.clock.sleep_for(3s); });
    rig.app.schedule("restless", fixed_delay(100ms), [&] { rig.clock.sleep_for(100ms); });
    rig.app.schedule("canceller", once(1s), [&] {
      slow.cancel_and_wait();
      rig.starts.add(rig.seconds());
    });
    rig.app.start();
    rig.clock.advance(5s);
    CHECK(rig.starts.all() == Seconds{3});
  }
}
