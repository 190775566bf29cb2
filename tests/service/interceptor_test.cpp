#include "support/rig.hpp"
#include "wrapped.mainspring.hpp"

using namespace mainspring;
using namespace test;

namespace {

void pass_on(Invocation& call) { call.proceed(); }

struct BasketRig : Rig {
  /// `logged` does what a test gives it.
  Basket& add(Interceptor logged) {
    app.around("shop::logged", std::move(logged));
    app.around("shop::guarded", pass_on);
    return app.add<Basket>();
  }

  Interceptor noting(const std::string& who) {
    return [this, who](Invocation& call) {
      notes.add(who + " " + std::string(call.name()));
      call.proceed();
    };
  }
};

}  // namespace

TEST_CASE("an interceptor sees the call, its attribute, its arguments and its result") {
  BasketRig rig;
  const auto caller = std::this_thread::get_id();
  const Basket& basket = rig.add([&](Invocation& call) {
    CHECK(std::this_thread::get_id() == caller);
    CHECK(call.method()->name == "total");
    CHECK(call.annotation()->get<std::string_view>("tag") == "sum");
    call.proceed();
    rig.notes.add(std::string(call.name()) + " of " +
                  std::to_string(call.argument<std::vector<int>>(0).size()));
    call.set_result(call.result<int>() + call.argument<int>(1));
  });
  CHECK(basket.total({1, 2, 4}, 5) == 7);
  CHECK(basket.total(9) == 9);
  CHECK(error_of([&] { basket.total({}, 1); }) == "negative");
  CHECK(rig.notes.all() == Lines{"Basket::total of 3", "Basket::total of 1"});
  CHECK(Basket().total({1}, 1) == 0);
}

TEST_CASE("an interceptor may proceed never, or again") {
  BasketRig rig;
  int times = 0;
  const Basket& basket = rig.add([&](Invocation& call) {
    if (times == 0) return call.set_result(42);
    for (int i = 0; i < times; ++i) call.proceed();
  });
  CHECK(basket.total(1) == 42);
  CHECK(basket.calls == 0);
  times = 3;
  CHECK(basket.total(5) == 5);
  CHECK(basket.calls == 3);
}

TEST_CASE("a wrapped method may have any signature") {
  BasketRig rig;
  std::string other = "Grace";
  Basket& basket = rig.add([&](Invocation& call) {
    call.proceed();
    if (call.method()->name == "owner" && call.argument<int>(0) == 2) call.set_result(other);
  });
  int asked = 0;
  CHECK(&basket.owner(asked) == &basket.name);
  CHECK(&basket.owner(asked) == &other);
  basket.keep(std::make_unique<int>(7));
  CHECK(basket.calls == 7);
  CHECK(rig.app.add<Shelf>().size() == 3);
}

TEST_CASE("misuse of an Invocation is an error that names the method and the types") {
  BasketRig rig;
  Interceptor misuse;
  Basket& basket = rig.add([&](Invocation& call) { misuse(call); });
  const std::pair<Interceptor, const char*> rows[] = {
      {[](Invocation&) {}, "an interceptor returned without a result; call proceed or set_result"},
      {[](Invocation& call) { (void)call.argument<long>(1); }, "argument 1 is 'int', not 'long'"},
      {[](Invocation& call) { (void)call.argument<int>(2); }, "it has no argument 2"},
      {[](Invocation& call) { (void)call.result<int>(); },
       "it has no result that is 'int'; it returns 'int'"},
      {[](Invocation& call) { call.set_result(1.5); },
       "its result cannot be this 'double'; it returns 'int'"}};
  for (const auto& row : rows) {
    misuse = row.first;
    CHECK(error_of([&] { (void)basket.total(1); }) == std::string("Basket::total: ") + row.second);
  }
  misuse = [](Invocation& call) { call.proceed(), call.proceed(); };
  CHECK(error_of([&] {
          basket.keep(std::make_unique<int>());
        }).starts_with("Basket::keep: cannot proceed again, because an argument was moved"));
}

TEST_CASE("the failed Future of an earlier try is no result") {
  Rig rig;
  SUBCASE("in the next attempt") {
    rig.app.around([](Invocation& call) {
      if (this_run().attempt == 1) call.proceed();
    });
  }
  SUBCASE("after proceeding again") {
    rig.app.around([](Invocation& call) {
      call.proceed();
      CHECK(error_of([&] { call.proceed(); }) == "again");
    });
  }
  Future<int> result = rig.app.submit([tries = 0]() mutable {
    if (++tries == 2) throw std::runtime_error("again");
    Promise<int> promise;
    promise.set_error(std::make_exception_ptr(RetryAfter(1s)));
    return promise.future();
  });
  rig.idle();
  CHECK(error_of([&] { result.get(); }).ends_with("without a result; call proceed or set_result"));
}

TEST_CASE("an interceptor can act when a Future or a coroutine ends, and fail it") {
  BasketRig rig;
  Basket& basket = rig.add([&](Invocation& call) {
    call.proceed([&](const Completion& end) {
      rig.notes.add(end.error() ? "failed" : std::to_string(end.result<int>()));
      if (!end.error() && end.result<int>() == 13) throw std::runtime_error("cannot commit");
    });
  });
  Future<int> later = basket.later();
  auto lazy = basket.lazily();
  CHECK(rig.notes.all().empty());
  basket.promise.set_value(13);
  CHECK(error_of([&] { later.get(); }) == "cannot commit");
  CHECK(rig.app.submit([&] { return std::move(lazy); }).get() == 1);
  CHECK_THROWS(basket.total({}, 1));
  CHECK(rig.notes.all() == Lines{"13", "1", "failed"});
}

TEST_CASE("on an async method they run on the executor, and its result is the Future's value") {
  BasketRig rig;
  Basket& basket = rig.add([&](Invocation& call) {
    rig.notes.add(thread_name().substr(0, 6));
    if (call.argument<std::string_view>(0) == "known")
      return call.set_result(std::string("cached"));
    call.proceed();
    call.set_result(call.result<std::string>() + "?");
  });
  CHECK(basket.label("known").get() == "cached");
  CHECK(basket.label("new").get() == "new!?");
  CHECK(rig.notes.all() == Lines(2, "async-"));
}

TEST_CASE("the first registered is the outermost, and one with no name wraps every run") {
  BasketRig rig;
  rig.app.around("shop::guarded", rig.noting("1"));
  rig.app.around(rig.noting("2"));
  Basket& basket = rig.add(rig.noting("3"));
  rig.app.around(rig.noting("4"));
  basket.label("").get();
  CHECK(rig.notes.take() ==
        Lines{"1 Basket::label", "2 Basket::label", "3 Basket::label", "4 Basket::label"});
  static_cast<void>(basket.total(1));
  CHECK(rig.notes.take() == Lines{"3 Basket::total"});

  rig.app.schedule("code", once(2s), [] {});
  rig.app.start();
  rig.clock.advance(2s);
  rig.app.site().post([] {});
  rig.idle();
  CHECK(rig.notes.all() == Lines{"2 Basket::open", "4 Basket::open", "2 Basket::tidy",
                                 "3 Basket::tidy", "4 Basket::tidy", "2 code", "4 code",
                                 "2 submit(async)", "4 submit(async)"});
}

TEST_CASE("a post-processor can wrap a single method") {
  struct Doubler final : PostProcessor {
    void process(Object& object) override {
      object.around(*object.type().method("total"), [](Invocation& call) {
        call.proceed();
        call.set_result(2 * call.result<int>());
      });
      if (fails) throw std::runtime_error("bang");
    }

    bool fails = false;
  };
  BasketRig rig;
  const Basket& basket = rig.add(pass_on);
  const auto doubler = std::make_shared<Doubler>();
  doubler->fails = true;
  CHECK_THROWS(rig.app.use(doubler));
  CHECK(basket.total(4) == 4);
  doubler->fails = false;
  rig.app.use(doubler);
  CHECK(basket.total(4) == 8);
}

TEST_CASE("attributes and interceptors that do not meet are an error at add") {
  App app;
  CHECK(error_of([&] { app.add<Shelf>(); })
            .ends_with("Shelf::size is [[shop::logged]], which has no interceptor; call "
                       "app.around(\"shop::logged\", ...) before adding the object"));
  std::string name, ending = "Audited";
  SUBCASE("in a namespace that the tool knows") { name = "shop::checked_twice"; }
  SUBCASE("in one that it does not") { name = "bank::signed_off"; }
  SUBCASE("misspelt") { name = "shop::loged", ending += "; did you mean 'shop::logged'?"; }
  app.around("other::unrelated", pass_on);
  app.around(name, pass_on);
  CHECK(error_of([&] { app.add<Audited>(); }) == "there is an interceptor for [[" + name +
                                                     "]], but the tool was not given --around " +
                                                     name + " when it read " + ending);
  CHECK(error_of([&] {
          app.around("timed", pass_on);
        }).starts_with("around needs an attribute of your own"));
}
