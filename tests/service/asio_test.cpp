#include "coroutines.mainspring.hpp"
#include "support/rig.hpp"

#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/strand.hpp>

using namespace mainspring;
using namespace test;
namespace asio = boost::asio;

namespace {

template <class F>
void run(asio::io_context& loop, F coroutine) {
  asio::co_spawn(loop, std::move(coroutine), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
  loop.run();
}

asio::awaitable<void> give_way() {
  const auto executor = co_await asio::this_coro::executor;
  co_await asio::post(executor, asio::use_awaitable);
}

}  // namespace

TEST_CASE("a method that returns a coroutine runs to its end, awaited or not") {
  Rig rig;
  Fetcher& fetcher = rig.app.add<Fetcher>();
  static_cast<void>(fetcher.fetch("a page with a name too long to be kept inline"));
  static_cast<void>(fetcher.fetch(""));
  rig.idle();
  CHECK(fetcher.fetched == 1);
  CHECK(rig.errors.take() == Lines{"Fetcher::fetch: no page"});

  rig.app.start();
  rig.clock.advance(1ms);
  rig.app.stop();
  CHECK(rig.errors.all() == Lines{"Fetcher::refresh: got attempt 1"});
}

TEST_CASE("a coroutine awaits Futures and async methods, and goes on in its own loop") {
  asio::io_context loop;
  App app;
  Fetcher& fetcher = app.add<Fetcher>();
  Lines seen;
  run(loop, [&]() -> asio::awaitable<void> {
    const std::string page = "news";
    seen.push_back(co_await fetcher.fetch(page));
    Future<std::string> name = app.submit(thread_name);
    seen.push_back((co_await std::move(name)).substr(0, 6));
    try {
      co_await app.submit([] { throw std::runtime_error("bang"); });
    } catch (const std::runtime_error& error) {
      seen.emplace_back(error.what());
    }
    CHECK(loop.get_executor().running_in_this_thread());
  });
  CHECK(seen == Lines{"got news", "async-", "bang"});
}

TEST_CASE("an App lives on the user's loop and strand, and its stop lets the loop end") {
  asio::io_context loop;
  const auto strand = asio::make_strand(loop);
  App app{on(loop)};
  app.add_executor("strand", asio_executor(strand));
  int runs = 0;
  const auto tick = [&]() -> asio::awaitable<void> {
    co_await app.submit([] {});
    CHECK(strand.running_in_this_thread());
    if (++runs == 3) app.stop();
  };
  app.schedule("tick", fixed_delay(1ms), tick, {.executor = "strand"});
  app.start();
  loop.run();
  CHECK(runs == 3);
}

TEST_CASE("nothing blocks an adopted loop: neither a full pool nor a stop") {
  for (const Rejection policy : {Rejection::wait, Rejection::caller_runs}) {
    Gate gate;
    std::atomic<int> done = 0;
    asio::io_context loop;
    App app{on(loop)};
    app.add_executor("one", {.max_size = 1, .queue_capacity = 0, .rejection_policy = policy});
    run(loop, [&]() -> asio::awaitable<void> {
      for (int i = 0; i < 10; ++i) app.site("one").post([&] { gate.pass(), ++done; });
      asio::post(loop, [&] { gate.open(); });
      CHECK(!co_await app.async_stop());
    });
    CHECK(done == 10);
  }
}

TEST_CASE("a coroutine job can cancel itself and wait") {
  Rig rig;
  rig.app.schedule("job", fixed_rate(1s), [&]() -> asio::awaitable<void> {
    co_await give_way();
    rig.app.job("job").cancel_and_wait();
    rig.notes.add("cancelled");
  });
  rig.app.start();
  rig.clock.advance(5s);
  rig.idle();
  CHECK(rig.notes.all() == Lines{"cancelled"});
}

TEST_CASE("a serial object's coroutine begins in its call's turn") {
  Rig rig;
  Journal& journal = rig.app.add<Journal>();
  journal.run([&] { rig.gate.pass(); });
  static_cast<void>(journal.write_slowly("first"));
  journal.run([&] { journal.lines.emplace_back("second"); });
  rig.gate.open();
  rig.idle();
  CHECK(journal.lines == Lines{"first", "second"});
}

TEST_CASE("a pool's only thread can wait for a coroutine on that pool, and for what that awaits") {
  App app;
  app.add_executor("async", PoolOptions{.max_size = 1});
  Fetcher& fetcher = app.add<Fetcher>();
  const auto coroutine = [&]() -> asio::awaitable<std::string> {
    co_await give_way();
    const std::string page = co_await app.submit([] { return std::string("news"); });
    co_return co_await fetcher.fetch(page);
  };
  CHECK(app.submit([&] { return app.submit(coroutine).get(); }).get() == "got news");
}

TEST_CASE("discard_oldest evicts calls, never a coroutine that has begun") {
  Rig rig;
  rig.app.add_executor(
      "async", {.max_size = 1, .queue_capacity = 2, .rejection_policy = Rejection::discard_oldest});
  Future<int> begun = rig.app.submit([&]() -> asio::awaitable<int> {
    rig.app.site().post([&] { rig.gate.pass(); });
    co_await give_way();
    co_return 1;
  });
  REQUIRE(eventually([&] { return rig.gate.waiting == 1; }));
  Future<int> older = rig.app.submit([] { return 2; });
  Future<int> newer = rig.app.submit([] { return 3; });
  rig.gate.open();
  CHECK(begun.get() == 1);
  CHECK(refusal_of([&] { older.get(); }) == Refusal::evicted);
  CHECK(newer.get() == 3);
}

TEST_CASE("context reaches every step of a coroutine") {
  thread_local int trace = 0;
  App app;
  app.carry_context([] {
    return [id = trace](const std::function<void()>& call) {
      const int outer = std::exchange(trace, id);
      call();
      trace = outer;
    };
  });
  trace = 7;
  std::vector<int> seen;
  const auto look = [&] { seen.push_back(trace); };
  const auto coroutine = [&]() -> asio::awaitable<void> {
    look();
    co_await give_way();
    look();
  };
  app.submit(coroutine).get();
  CHECK(seen == std::vector{7, 7});
}

TEST_CASE("a continuation of a coroutine that a stop drops can stop the App") {
  Rig rig;
  rig.app.add_executor("async", PoolOptions{.max_size = 1});
  Future<void> dropped = rig.app.submit([&]() -> asio::awaitable<void> {
    rig.app.site().post([&] { rig.gate.pass(); });
    co_await give_way();
  });
  REQUIRE(eventually([&] { return rig.gate.waiting == 1; }));
  dropped.then([&](Future<void> done) {
    CHECK(refusal_of([&] { done.get(); }) == Refusal::shut_down);
    rig.app.stop();
    rig.gate.open();
  });
  CHECK(!rig.app.stop({.queued = Queued::refuse}));
}

TEST_CASE("Asio's cancellation reaches an awaited call") {
  using namespace asio::experimental::awaitable_operators;
  asio::io_context loop;
  std::atomic<bool> was_stopped = false;
  Promise<void> begun;
  Future<void> has_begun = begun.future();
  App app;
  run(loop, [&]() -> asio::awaitable<void> {
    Future<void> endless = app.submit([&] {
      begun.set_value();
      was_stopped = !app.clock().sleep_for(1h, this_run().stop);
    });
    const auto first = co_await (endless(asio::use_awaitable) || has_begun(asio::use_awaitable));
    CHECK(first.index() == 1);
  });
  testing::wait_until_idle(app);
  CHECK(was_stopped);
}
