// Futures that are combined, cancelled and given deadlines, also from inside a full pool.
#include "support/rig.hpp"

#include <numeric>

using namespace mainspring;
using namespace test;

namespace {

/// A call that takes `length` unless it is asked to stop, and then gives `value` or, for 0, throws.
Future<int> slow(Rig& rig, Duration length, int value, std::string_view executor = {}) {
  return rig.app.submit(executor, [&rig, length, value] {
    if (!rig.clock.sleep_for(length, this_run().stop))
      rig.notes.add("stopped " + std::to_string(value));
    if (value == 0) throw std::runtime_error("bang");
    return value;
  });
}

template <class... Each>
std::vector<Future<int>> list_of(Each... each) {
  std::vector<Future<int>> futures;
  (futures.push_back(std::move(each)), ...);
  return futures;
}

int descend(App& app, int levels) {
  return levels == 0 ? 0
                     : 1 + app.submit([&app, levels] { return descend(app, levels - 1); }).get();
}

}  // namespace

TEST_CASE("when_all gives a vector or a tuple, in order") {
  Rig rig;
  auto list = when_all(list_of(slow(rig, 3s, 1), slow(rig, 1s, 2), Future<int>(3)));
  auto tuple = when_all(slow(rig, 2s, 4), rig.app.submit([] {}),
                        rig.app.submit([] { return std::make_unique<int>(5); }));
  rig.clock.advance(2s);
  CHECK(!list.ready());
  const auto [four, nothing, five] = tuple.get();
  CHECK(four + *five == 9);
  rig.clock.advance(1s);
  CHECK(list.get() == std::vector{1, 2, 3});
  CHECK(when_all(std::vector<Future<int>>()).get().empty());
  CHECK(when_all(std::vector<Future<void>>(2)).ready());
}

TEST_CASE("the first error of when_all is its result at once, and cancels the rest") {
  Rig rig;
  rig.app.add_executor("one", {.max_size = 1});
  auto running = slow(rig, 1h, 1, "one");
  auto queued = rig.app.submit("one", [] { FAIL_CHECK("it ran"); });
  auto all = when_all(std::move(running), std::move(queued), slow(rig, 2s, 0));
  rig.clock.advance(2s);
  CHECK(error_of([&] { all.get(); }) == "bang");
  CHECK(rig.notes.all() == Lines{"stopped 1"});
  rig.idle();
  CHECK(rig.errors.all().empty());
}

TEST_CASE("when_any gives the first to succeed, or else the first error") {
  Rig rig;
  auto first = when_any(slow(rig, 1s, 0), slow(rig, 3s, 3), slow(rig, 2s, 2));
  rig.clock.advance(2s);
  CHECK(first.get() == 2);
  rig.idle();
  CHECK(rig.seconds() == 3);
  CHECK(rig.errors.take() == Lines{"submit(async): bang"});

  Promise<int> late;
  auto none = when_any(list_of(late.future(), slow(rig, 0s, 0)));
  rig.idle();
  late.set_error(std::make_exception_ptr(std::runtime_error("later")));
  CHECK(error_of([&] { none.get(); }) == "bang");
  CHECK(error_of([] { when_any(std::vector<Future<int>>()); }) ==
        "when_any needs at least one Future");
}

TEST_CASE("when_settled gives every Future, complete") {
  Rig rig;
  auto settled =
      when_settled(list_of(slow(rig, 1s, 0), slow(rig, 2s, 2), slow(rig, 1h, 3).within(5s)));
  rig.clock.advance(5s);
  std::vector<Future<int>> futures = settled.get();
  CHECK(error_of([&] { futures[0].get(); }) == "bang");
  CHECK(futures[1].get() == 2);
  CHECK(refusal_of([&] { futures[2].get(); }) == Refusal::timed_out);
}

TEST_CASE("cancel takes a queued call out, and asks a running one to stop") {
  Rig rig;
  rig.app.add_executor("one",
                       {.max_size = 1, .queue_capacity = 1, .rejection_policy = Rejection::abort});
  Future<int> running = slow(rig, 1h, 1, "one");
  rig.clock.advance(0s);
  const auto captured = std::make_shared<int>();
  Future<void> queued = rig.app.submit("one", [captured] { FAIL_CHECK("it ran"); });
  queued.cancel();
  CHECK(captured.use_count() == 1);
  CHECK(refusal_of([&] { queued.get(); }) == Refusal::cancelled);
  Future<int> in_its_room = slow(rig, 0s, 2, "one");

  running.cancel();
  CHECK(error_of([&] { running.get(); }) == "a call of submit(one) was cancelled");
  in_its_room.wait();
  in_its_room.cancel();
  CHECK(in_its_room.get() == 2);
  CHECK(rig.notes.all() == Lines{"stopped 1"});
  CHECK(rig.errors.all().empty());
}

TEST_CASE("a cancel reaches through then, when_all, and a call that returns a Future") {
  Rig rig;
  Future<int> chain = rig.app.submit([&] { return when_all(list_of(slow(rig, 1h, 1))); })
                          .then([](const std::vector<int>&) {
                            FAIL_CHECK("it went on");
                            return 0;
                          });
  rig.clock.advance(0s);
  chain.cancel();
  CHECK(refusal_of([&] { chain.get(); }) == Refusal::cancelled);
  rig.idle();
  CHECK(rig.seconds() == 0);
  CHECK(rig.notes.all() == Lines{"stopped 1"});
  CHECK(rig.errors.all().empty());
}

TEST_CASE("within ends at its deadline, even if the call does not, and only then") {
  Rig rig;
  Future<void> deaf =
      rig.app.submit([&] { rig.clock.sleep_for(10s), rig.notes.add("ended"); }).within(2s);
  Future<int> quick = slow(rig, 1s, 1).within(2s);
  static_cast<void>(slow(rig, 1h, 7).within(1h).within(3s));
  rig.clock.advance(2s - 1ns);
  CHECK(!deaf.ready());
  rig.clock.advance(1ns);
  CHECK(refusal_of([&] { deaf.get(); }) == Refusal::timed_out);
  rig.idle();
  CHECK(quick.get() == 1);
  CHECK(rig.notes.all() == Lines{"stopped 7", "ended"});
  CHECK(rig.errors.all() ==
        Lines{"submit(async): a call of submit(async) was cancelled at its deadline"});
}

TEST_CASE("what follows a deadline is accepted work, and drains") {
  Rig rig;
  Future<int> result = rig.app.submit([&] {
    return rig.app.submit([&] { rig.clock.sleep_for(5s); }).within(2s).then([&](Future<void>) {
      return rig.app.submit([] { return 42; });
    });
  });
  rig.clock.advance(1s);
  CHECK(!rig.app.stop());
  CHECK(result.get() == 42);
}

TEST_CASE("what follows a deadline can wait, and holds up no other deadline or retry") {
  Rig rig;
  Future<int> fallback = slow(rig, 1h, 1).within(1s).then([&](Future<int>) {
    return rig.app.submit([] { return this_run().attempt == 1 ? throw RetryAfter(5s) : 42; }).get();
  });
  Future<int> other = slow(rig, 1h, 2).within(2s);
  rig.clock.advance(2s);
  CHECK(other.ready());
  CHECK(!fallback.ready());
  rig.clock.advance(4s);
  CHECK(fallback.get() == 42);
}

TEST_CASE("a Future of no App has its deadline in real time") {
  Promise<int> promise;
  CHECK(refusal_of([&] { promise.future().within(1ms).get(); }) == Refusal::timed_out);
  promise.set_value(1);
}

TEST_CASE("no combination deadlocks a full pool, or makes it miss a deadline") {
  Rig rig;
  rig.app.add_executor("async", {.max_size = 1});
  const auto three = [&] { return list_of(slow(rig, 1s, 1), slow(rig, 1s, 2), slow(rig, 1s, 3)); };
  std::function<int()> wait;
  std::pair expected{3, 3.0};
  SUBCASE("when_all") {
    wait = [&] { return when_all(three()).get().back(); };
  }
  SUBCASE("when_settled") {
    wait = [&] { return when_settled(three()).get().back().get(); };
  }
  SUBCASE("when_any") {
    wait = [&] { return when_any(three()).get(); }, expected = {1, 1.0};
  }
  SUBCASE("in time") {
    wait = [&] { return when_all(three()).within(1min).get().back(); };
  }
  SUBCASE("too late") {
    const auto deaf = [&] { return rig.app.submit([&] { rig.clock.sleep_for(5s); }); };
    wait = [=] { return refusal_of([&] { deaf().within(2s).get(); }) == Refusal::timed_out; };
    expected = {1, 2.0};
  }
  auto result = rig.app.submit([&] {
    const int value = wait();
    return std::pair(value, rig.seconds());
  });
  rig.idle();
  CHECK(result.get() == expected);
}

TEST_CASE("wait_for in a call follows the App's clock") {
  for (const std::size_t threads : {1U, 4U}) {
    Rig rig;
    rig.app.add_executor("async", {.max_size = threads});
    auto waited = rig.app.submit([&] {
      const bool was_ready = slow(rig, 5s, 1).wait_for(500ms);
      return std::pair(was_ready, rig.seconds());
    });
    rig.clock.advance(10s);
    CHECK(waited.get() == std::pair(false, 0.5));
  }
}

TEST_CASE("more calls than threads can each poll a nested call") {
  App app;
  app.add_executor("async", {.max_size = 8});
  Gate gate;
  std::vector<Future<int>> results(100);
  for (Future<int>& result : results) {
    result = app.submit([&] {
      gate.pass();
      Future<int> nested = app.submit([] { return 1; });
      while (!nested.wait_for(1ms)) {
      }
      return nested.get();
    });
  }
  gate.open();
  const std::vector<int> values = when_all(std::move(results)).get();
  CHECK(std::accumulate(values.begin(), values.end(), 0) == 100);
}

TEST_CASE("nested waits go deeper than one stack, up to a stated depth") {
  App app;
  app.add_executor("async", {.max_size = 1});
  CHECK(descend(app, 20'000) == 20'000);
  CHECK(error_of([&] {
          descend(app, 100'010);
        }).ends_with("100,000 calls are waiting for each other already; use `then` instead"));
}

TEST_CASE("a full pool's worker can wait for a long chain of calls") {
  App app;
  app.add_executor("async", {.max_size = 1});
  // So long that walking the chain for each link would not end within the test's limit.
  const auto chain = [&] {
    Future<int> last = app.submit([] { return 0; });
    for (int i = 0; i < 100'000; ++i)
      last = last.then([&](int n) { return app.submit([n] { return n + 1; }); });
    return last.get();
  };
  CHECK(app.submit(chain).get() == 100'000);
}

TEST_CASE("a cancel that races with the call leaves one result, and no work") {
  App app;
  for (int i = 0; i < 2000; ++i) {
    Future<int> future = app.submit([] { return this_run().attempt; }).within(i % 50 * 1us);
    if (i % 2 == 0) future.cancel();
    try {
      const int attempt = future.get();
      CHECK(attempt == 1);
    } catch (const CallError& error) {
      CHECK(error.code() == ErrorCode::refused);
    }
  }
  testing::wait_until_idle(app);
}

TEST_CASE("errors can be told apart by their code") {
  const auto code_of = [](const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      return error.code();
    }
    return ErrorCode::other;
  };
  App app;
  app.schedule("job", once(), [] {});
  CHECK(code_of([&] { app.job("jbo").pause(); }) == ErrorCode::not_found);
  CHECK(code_of([&] { app.schedule("a", once(), [] {}, {.executor = "none"}); }) ==
        ErrorCode::not_found);
  CHECK(code_of([&] { app.schedule("job", once(), [] {}); }) == ErrorCode::name_taken);
  CHECK(code_of([&] { app.schedule("b", once(), [] {}, {.retries = -1}); }) ==
        ErrorCode::bad_value);
  CHECK(code_of([] { cron("61 * * * *"); }) == ErrorCode::bad_value);
  app.stop();
  CHECK(code_of([&] { app.start(); }) == ErrorCode::wrong_state);
  CHECK(code_of([&] { app.submit([] {}).get(); }) == ErrorCode::refused);
}
