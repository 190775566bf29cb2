#include "support/rig.hpp"

using namespace mainspring;
using namespace test;

namespace {

struct Eager {
  struct promise_type {
    static Eager get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

Eager add_up(Future<int> a, Future<int> b, int& sum) { sum = co_await a + co_await b; }

int fail() { throw std::runtime_error("bang"); }

}  // namespace

TEST_CASE("a Future is made from a value, and is spent by get") {
  Future<std::string> text = "ready";
  CHECK(text.wait_for(0s));
  CHECK(text.get() == "ready");
  CHECK(!text.valid());
  CHECK_THROWS_AS(text.get(), Error);
  CHECK(Future<void>().ready());
  CHECK(*Future<std::unique_ptr<int>>(std::make_unique<int>(3)).get() == 3);
}

TEST_CASE("wait_for gives up, and a dropped Promise still completes its Future") {
  std::optional<Promise<int>> promise(std::in_place);
  Future<int> future = promise->future();
  CHECK(!future.wait_for(1ms));
  promise.reset();
  CHECK(future.wait_for(Duration::max()));
  CHECK(refusal_of([&] { future.get(); }) == Refusal::shut_down);
}

TEST_CASE("then chains values, follows Futures, and passes errors to whoever takes them") {
  Rig rig;
  auto length = rig.app.submit([] { return 20; })
                    .then([&](int n) { return rig.app.submit([n] { return std::to_string(n); }); })
                    .then([](const auto& text) { return text.size(); });
  CHECK(length.get() == 2);

  auto recovered = rig.app.submit(fail)
                       .then([](int) { FAIL_CHECK("an error was taken for a value"); })
                       .then([](Future<void> done) { return error_of([&] { done.get(); }); });
  CHECK(recovered.get() == "bang");
  rig.idle();
  CHECK(rig.errors.all().empty());
}

TEST_CASE("a long chain does not fill the stack") {
  Promise<int> promise;
  Future<int> chain = promise.future();
  for (int i = 0; i < 50'000; ++i) chain = chain.then([](int n) { return n + 1; });
  promise.set_value(0);
  CHECK(chain.get() == 50'000);
}

TEST_CASE("a Future can be awaited") {
  Promise<int> promise;
  int sum = 0;
  add_up(1, promise.future(), sum);
  CHECK(sum == 0);
  promise.set_value(2);
  CHECK(sum == 3);
}

TEST_CASE("an exception that nobody reads is reported once, and one that is read is not") {
  Rig rig;
  CHECK(error_of([&] { rig.app.submit(fail).get(); }) == "bang");
  rig.app.submit(fail);
  rig.app.submit(fail).then([](int n) { return n; });
  rig.app.submit(fail).wait();
  rig.idle();
  CHECK(rig.errors.all() == Lines(3, "submit(async): bang"));
}

TEST_CASE("a call that returns an unfinished Future keeps its captures, and counts as work") {
  Rig rig;
  Promise<int> promise;
  auto token = std::make_shared<int>();
  const std::weak_ptr watched = token;
  Future<int> result = rig.app.submit([&, held = std::move(token)] { return promise.future(); });
  CHECK(error_of([&] { testing::wait_until_idle(rig.app, 20ms); }) ==
        "the App is not idle after 20ms: submit(async)");
  rig.clock.advance(0s);
  CHECK(!watched.expired());
  promise.set_value(5);
  CHECK(result.get() == 5);
  CHECK(watched.expired());
}

TEST_CASE("`return {};` gives an empty value") {
  const auto nothing = []() -> Future<std::vector<int>> { return {}; };
  CHECK(nothing().get().empty());
}
