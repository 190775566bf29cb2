#include "support/rig.hpp"

#include <pthread.h>

#include <array>
#include <set>

using namespace mainspring;
using namespace test;

namespace {

/// While it lives, the system refuses to start threads.
class NoNewThreads {
 public:
  NoNewThreads() {
    pthread_getattr_default_np(&usual_);
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
    pthread_setattr_default_np(&impossible);
    pthread_attr_destroy(&impossible);
  }
  NoNewThreads(const NoNewThreads&) = delete;
  ~NoNewThreads() {
    pthread_setattr_default_np(&usual_);
    pthread_attr_destroy(&usual_);
  }

 private:
  pthread_attr_t usual_{};
};

/// One thread that is held up, and a queue of one that is full.
struct FullPool : Rig {
  explicit FullPool(Rejection policy) {
    app.add_executor("tight", {.max_size = 1, .queue_capacity = 1, .rejection_policy = policy});
    app.submit("tight", [this] { gate.pass(); });
    REQUIRE(eventually([this] { return gate.waiting == 1; }));
    queued = app.submit("tight", [] { return 1; });
  }
  FullPool(const FullPool&) = delete;
  ~FullPool() { gate.open(); }

  Future<int> queued;
};

int fibonacci(App& app, int n) {
  if (n < 2) return n;
  auto a = app.submit("two", [&app, n] { return fibonacci(app, n - 1); });
  auto b = app.submit("two", [&app, n] { return fibonacci(app, n - 2); });
  return a.get() + b.get();
}

}  // namespace

TEST_CASE("a pool works without an App, in order, and runs its queue before it ends") {
  std::vector<int> order;
  {
    ThreadPool pool({.max_size = 1, .queue_capacity = 3});
    for (int i = 0; i < 1000; ++i) pool.execute([&order, i] { order.push_back(i); });
  }
  CHECK(order.size() == 1000);
  CHECK(std::is_sorted(order.begin(), order.end()));
}

TEST_CASE("a task owns large and move-only captures") {
  auto shared = std::make_shared<int>(0);
  Task task = [shared, big = std::array<char, 500>{7}, one = std::make_unique<int>(1)] {
    *shared = big[0] + *one;
  };
  Task moved = std::move(task);
  moved();
  CHECK(*shared == 8);
  CHECK(shared.use_count() == 1);
}

TEST_CASE("a pool grows to its maximum while work waits, and shrinks to its core") {
  Gate gate;
  Record<std::string> names;
  ThreadPool pool({.core_size = 2, .max_size = 16, .keep_alive = 1ms, .thread_name_prefix = "io-"});
  for (int i = 0; i < 100; ++i) {
    pool.execute([&] {
      names.add(thread_name());
      gate.pass();
    });
  }
  CHECK(eventually([&] { return gate.waiting == 16; }));
  CHECK(pool.stats().threads == 16);
  CHECK(pool.stats().queued == 84);
  const Lines seen = names.all();
  CHECK(std::set(seen.begin(), seen.end()).size() == 16);
  CHECK(seen.front().starts_with("io-"));
  gate.open();
  CHECK(eventually([&] { return pool.stats().completed == 100 && pool.stats().threads == 2; }));
}

TEST_CASE("a thread for each task, up to a cap") {
  Gate gate;
  Record<std::string> names;
  ThreadPool pool(PoolOptions::thread_per_task(3));
  std::jthread caller([&] {
    for (int i = 0; i < 20; ++i) {
      pool.execute([&] {
        names.add(thread_name());
        gate.pass();
      });
    }
  });
  CHECK(eventually([&] { return gate.waiting == 3; }));
  CHECK(pool.stats().threads == 3);
  gate.open();
  caller.join();
  pool.stop();
  const Lines seen = names.all();
  CHECK(std::set(seen.begin(), seen.end()).size() == 20);
}

TEST_CASE("bad pool options are refused") {
  CHECK(error_of([] { ThreadPool({.max_size = 0}); }) == "max_size must be from 1 to 10000");
  CHECK(error_of([] { ThreadPool({.core_size = 5, .max_size = 4}); }) ==
        "core_size (5) is more than max_size (4)");
}

TEST_CASE("a pool reports what a plain task throws, and tasks that it refuses") {
  Record<std::string> errors;
  Gate gate;
  const auto note = [&](const std::exception_ptr& error) {
    errors.add(error_of([&] { std::rethrow_exception(error); }));
  };
  ThreadPool pool({.max_size = 1, .on_error = note});
  pool.execute([] { throw std::runtime_error("bang"); });
  pool.execute([&] { gate.pass(); });
  REQUIRE(eventually([&] { return gate.waiting == 1; }));
  pool.execute([] { FAIL_CHECK("a stop that does not wait ran a queued task"); });
  std::jthread stopper([&] { pool.stop(Queued::refuse); });
  CHECK(eventually([&] { return errors.all().size() == 2; }));
  gate.open();
  CHECK(errors.all() == Lines{"bang", "a task did not run: its executor has shut down"});
}

TEST_CASE("by default a full queue makes the caller wait, and a long wait is named") {
  Rig rig;
  rig.app.add_executor("tight", {.max_size = 1, .queue_capacity = 0});
  Promise<void> release;
  rig.app.submit("tight", [held = release.future()]() mutable { held.get(); });
  std::atomic<bool> has_returned = false;
  std::jthread caller([&] {
    rig.app.submit("tight", [] {});
    has_returned = true;
  });
  // Only a caller that is waiting shows in the health.
  REQUIRE(eventually([&] {
    rig.clock.advance(overdue_after);
    return rig.has_problem("submit(tight)", "stuck: a caller waits for room");
  }));
  CHECK(!has_returned);
  CHECK(rig.log.all().front().starts_with("submit(tight): stuck: a caller waits for room"));
  // The App's own threads queue past the bound instead.
  rig.app.submit([&] { rig.app.submit("tight", [] {}); }).get();
  release.set_value();
  caller.join();
  CHECK(!rig.has_problem("submit(tight)", "stuck"));
}

TEST_CASE("abort throws to the caller, and reports nothing") {
  FullPool rig(Rejection::abort);
  CHECK(refusal_of([&] { rig.app.submit("tight", [] {}); }) == Refusal::rejected);
  CHECK(refusal_of([&] { rig.app.site("tight").post([] {}); }) == Refusal::rejected);
  rig.gate.open();
  CHECK(rig.queued.get() == 1);
  rig.idle();
  CHECK(rig.errors.all().empty());
  CHECK(rig.app.executor_stats().back().second.rejected == 2);
}

TEST_CASE("caller_runs runs the call on the caller's thread") {
  FullPool rig(Rejection::caller_runs);
  CHECK(rig.app.submit("tight", std::this_thread::get_id).get() == std::this_thread::get_id());
}

TEST_CASE("a discarded call completes its Future as rejected, or is reported") {
  FullPool rig(Rejection::discard);
  Future<void> discarded = rig.app.submit("tight", [] {});
  CHECK(refusal_of([&] { discarded.get(); }) == Refusal::rejected);
  rig.app.site("tight").post([] {});
  CHECK(rig.errors.all() ==
        Lines{"submit(tight): a call of submit(tight) was rejected: its executor is full"});
}

TEST_CASE("discard_oldest evicts the queued call") {
  FullPool rig(Rejection::discard_oldest);
  Future<int> newer = rig.app.submit("tight", [] { return 2; });
  CHECK(refusal_of([&] { rig.queued.get(); }) == Refusal::evicted);
  rig.gate.open();
  CHECK(newer.get() == 2);
}

TEST_CASE("an unbounded queue takes everything") {
  Rig rig;
  std::atomic<int> done = 0;
  rig.app.add_executor(
      "big", {.max_size = 1, .queue_capacity = unbounded, .rejection_policy = Rejection::abort});
  rig.app.submit("big", [&] { rig.gate.pass(); });
  for (int i = 0; i < 30'000; ++i) rig.app.site("big").post([&] { ++done; });
  rig.gate.open();
  rig.idle();
  CHECK(done == 30'000);
}

TEST_CASE("workers that all wait for nested calls on their own pool finish") {
  Rig rig;
  rig.app.add_executor("two", {.max_size = 2, .queue_capacity = 1});
  CHECK(rig.app.submit("two", [&] { return fibonacci(rig.app, 14); }).get() == 377);
}

TEST_CASE("a call that is run in place leaves nothing in the queue, also behind `then`") {
  Rig rig;
  rig.app.add_executor("one",
                       {.max_size = 1, .queue_capacity = 2, .rejection_policy = Rejection::abort});
  const auto sum = [&] {
    int total = 0;
    for (int i = 0; i < 100; ++i) {
      total += rig.app.submit("one", [] { return 1; }).then([](int n) { return 2 * n; }).get();
    }
    return total;
  };
  CHECK(rig.app.submit("one", sum).get() == 200);
}

TEST_CASE("two full pools that call each other finish") {
  Rig rig;
  std::vector<Future<int>> results;
  for (const char* name : {"a", "b"})
    rig.app.add_executor(name, {.max_size = 1, .queue_capacity = 0});
  for (const auto& [from, to] : {std::pair("a", "b"), std::pair("b", "a")}) {
    results.push_back(rig.app.submit(from, [&rig, other = to] {
      rig.gate.pass();
      return rig.app.submit(other, [] { return 7; }).get();
    }));
  }
  REQUIRE(eventually([&] { return rig.gate.waiting == 2; }));
  rig.gate.open();
  for (auto& result : results) CHECK(result.get() == 7);
}

TEST_CASE("a worker's call into a full pool does not run under the worker's mutex") {
  Rig rig;
  std::mutex mutex;
  int calls = 0;
  rig.app.add_executor("one", {.max_size = 1, .queue_capacity = 0});
  rig.app.submit("one", [&] {
    const std::lock_guard lock(mutex);
    for (int i = 0; i < 5; ++i) {
      rig.app.submit("one", [&] {
        const std::lock_guard inner(mutex);
        ++calls;
      });
    }
  });
  rig.idle();
  CHECK(calls == 5);
}

TEST_CASE("a call to a pool with a thread to spare runs there, even if a worker waits for it") {
  Rig rig;
  rig.app.add_executor("mail", PoolOptions{});
  const auto nested = [&] { return rig.app.submit("mail", thread_name).get(); };
  CHECK(rig.app.submit(nested).get().starts_with("mail-"));
}

TEST_CASE("inline executors, and users' own") {
  Rig rig;
  std::vector<std::function<void()>> mine;
  rig.app.add_executor("here", std::make_shared<InlineExecutor>());
  rig.app.add_executor("mine", make_executor([&](auto run) { mine.push_back(std::move(run)); }));
  CHECK(rig.app.submit("here", [] {}).ready());

  Future<int> kept = rig.app.submit("mine", [] { return 1; });
  Future<int> dropped = rig.app.submit("mine", [] { return 2; });
  CHECK(!kept.ready());
  mine.front()();
  mine.clear();
  CHECK(kept.get() == 1);
  CHECK(refusal_of([&] { dropped.get(); }) == Refusal::shut_down);
}

TEST_CASE("executors are chosen by name") {
  Rig rig;
  rig.app.add_executor("mail", PoolOptions{});
  CHECK(error_of([&] { rig.app.submit("mial", [] {}); }) ==
        "there is no executor named 'mial'; did you mean 'mail'?");
  CHECK(error_of([&] { rig.app.add_executor("mail", PoolOptions{}); }) ==
        "there is already an executor named 'mail'");

  rig.app.set_async_executor("mail");
  rig.app.set_scheduler_executor("mail");
  rig.app.schedule("job", once(), [&] { rig.notes.add(thread_name().substr(0, 5)); });
  rig.app.start();
  rig.clock.advance(0s);
  CHECK(rig.notes.all() == Lines{"mail-"});
  CHECK(rig.app.submit(thread_name).get().starts_with("mail-"));
  CHECK_THROWS_AS(rig.app.set_async_executor("async"), Error);
}

TEST_CASE("a hook carries context to the call's thread") {
  static thread_local std::string trace_id;
  Rig rig;
  App& app = rig.app;
  app.carry_context([] {
    return [id = trace_id](const std::function<void()>& call) {
      const std::string outer = std::exchange(trace_id, id);
      call();
      trace_id = outer;
    };
  });
  trace_id = "order-7";
  CHECK(app.submit([&] { return app.submit([] { return trace_id; }); }).get() == "order-7");
}

TEST_CASE("failing to start a thread loses nothing") {
  Rig rig;
  std::atomic<int> done = 0;
  rig.app.add_executor("cold", PoolOptions{});
  rig.app.add_executor("each", PoolOptions::thread_per_task(50));
  for (const char* name : {"async", "each"}) rig.app.submit(name, [&] { rig.gate.pass(); });
  REQUIRE(eventually([&] { return rig.gate.waiting == 2; }));
  rig.app.schedule("job", once(), [&] { ++done; });
  rig.app.start();
  {
    const NoNewThreads scarcity;
    CHECK(refusal_of([&] { rig.app.submit("cold", [] {}); }) == Refusal::rejected);
    for (int i = 0; i < 20; ++i) {
      for (const char* name : {"async", "each"}) rig.app.submit(name, [&] { ++done; });
    }
    rig.gate.open();
    CHECK(eventually([&] { return done == 40; }));
    rig.clock.advance(0s);
    CHECK(rig.errors.take().size() == 1);
  }
  rig.clock.advance(1s);
  CHECK(done == 41);

  const NoNewThreads scarcity;
  CHECK(!rig.app.stop());
}
