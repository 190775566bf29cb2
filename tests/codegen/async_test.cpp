#include "fixtures/arguments.mainspring.hpp"
#include "fixtures/classes.mainspring.hpp"
#include "fixtures/library.mainspring.hpp"
#include "fixtures/templates.mainspring.hpp"

#include <mainspring/testing.hpp>

#include <doctest/doctest.h>

#include <latch>

namespace {

class Local {
 public:
  virtual ~Local() = default;
  [[async]] virtual Thread where() { return std::this_thread::get_id(); }
  int runs = 0;

 private:
  [[scheduled(initial_delay = 1s)]] void once() { ++runs; }
};

}  // namespace

#include "async_test.mainspring.hpp"

using namespace std::chrono_literals;
using mainspring::App;
using mainspring::testing::ManualClock;

namespace {

bool ran_elsewhere(Thread thread) {
  const std::thread::id id = thread.get();
  return id != std::this_thread::get_id() && id != std::thread::id();
}

}  // namespace

TEST_CASE("an override with no annotation of its own is asynchronous however it is called") {
  App app;
  auto& courier = app.add<post::Courier>();
  CHECK(ran_elsewhere(courier.send()));
  CHECK(ran_elsewhere(static_cast<Sender&>(courier).send()));
  CHECK(ran_elsewhere(courier.send_from_inside()));
  CHECK_FALSE(ran_elsewhere(courier.send_inline()));
  CHECK(ran_elsewhere(app.add<post::LoggedCourier>().send()));
}

TEST_CASE("a subclass whose sites are not assigned runs its calls inline") {
  mainspring::reflect::Table<post::Courier>::Managed courier;
  CHECK(courier.send().get() == std::this_thread::get_id());
}

TEST_CASE("call_body runs in place where call goes to the executor") {
  App app;
  auto& courier = app.add<post::Courier>();
  const auto& send = *mainspring::reflect::Table<post::Courier>::info.method("send");
  for (const auto call : {send.call, send.call_body}) {
    alignas(Thread) std::byte storage[sizeof(Thread)];
    call(&courier, nullptr, storage);
    auto* result = std::launder(reinterpret_cast<Thread*>(storage));
    CHECK(ran_elsewhere(std::move(*result)) == (call == send.call));
    std::destroy_at(result);
  }
}

TEST_CASE("templates and their instances as bases have async methods") {
  App app;
  auto& books = app.add<post::Books>();
  CHECK(books.echo("atlas").get() == "atlas");
  CHECK(ran_elsewhere(books.restock("atlas")));
  CHECK(ran_elsewhere(app.add<post::Kiosk<int>>().serve(1)));
  CHECK(app.add<post::Printer<int, 3>>(1).print(2).get() == std::vector{1, 1, 1, 2});
  CHECK(app.find_job("post::Books::count").has_value());
  CHECK(app.find_job("post::Kiosk::audit").has_value());
}

TEST_CASE("a template's override is the body of the async method that it overrides") {
  App app;
  CHECK(ran_elsewhere(app.add<mix::Mixed>().send()));
  CHECK(app.add<mix::Numbers>().on({1}).get() == "batch");
  CHECK(app.add<mix::Batch<char>>().on({'a'}).get() == "batch");
}

TEST_CASE("each instance of a template is a base of its own") {
  App app;
  auto& desk = app.add<mix::Desk>();
  CHECK(mainspring::reflect::Table<mix::Desk>::info.methods.size() == 3);
  CHECK(desk.on(1s).get() == "desk");
  CHECK(desk.on(1min).get() == "handler");

  auto& both = app.add<mix::OneAndTwo>();
  auto& labelled = app.add<mix::Labelled>();
  app.add<mix::Layered>();
  app.start();
  CHECK(static_cast<mix::Tagged<1>&>(both).starts == 1);
  CHECK(static_cast<mix::Tagged<2>&>(both).starts == 1);
  CHECK(labelled.starts == 1);
  CHECK(app.find_job("mix::Layered::sweep").has_value());
}

TEST_CASE("a method has the parameters of its own type, however it is declared") {
  const auto& type = mainspring::reflect::Table<mix::Declarators>::info;
  CHECK(type.method("callback")->parameters.empty());
  CHECK(type.method("step")->parameters.size() == 1);
  CHECK(type.method("later") == nullptr);
  CHECK(type.field("nested")->annotation("shop::column") != nullptr);
}

TEST_CASE("overloads, default arguments, protected methods and constructors are kept") {
  App app;
  app.add_executor("back office", mainspring::PoolOptions{});
  auto& office = app.add<post::Office>();
  CHECK(office.file(1).get() == "int");
  CHECK(office.file("memo").get() == "text");

  CHECK(app.add<post::Clerk>(5).ask().get() == 5);
  CHECK(app.add<post::Clerk>(mainspring::Instance{"moved"}, post::Clerk(6)).ask().get() == 6);
  CHECK(app.add<post::Clerk>(mainspring::Instance{"default"}).ask().get() == 0);

  auto& clashing = app.add<Class>();
  CHECK(clashing.Method(Task{4}, {}).get() == 4);
  CHECK(clashing.Method(Task{4}).get() == -4);
}

TEST_CASE("a call owns its arguments") {
  App app;
  mainspring::PoolOptions one_thread;
  one_thread.max_size = 1;
  app.add_executor("held", one_thread);
  auto& keeper = app.add<Keeper>();
  std::latch overwritten(1);
  app.submit("held", [&] { overwritten.wait(); });

  std::string text = "before";
  std::vector numbers{1, 2, 3};
  std::array flags{true, true};
  int lent = 0;
  std::array texts{keeper.reference(text), keeper.view(text), keeper.view_reference(text),
                   keeper.characters(text.c_str())};
  auto sum = keeper.sum(numbers);
  auto count = keeper.count(flags);
  auto increased = keeper.lent(lent);
  text.assign(text.size(), 'x');
  numbers.assign(numbers.size(), 0);
  flags = {};
  lent = 10;
  overwritten.count_down();

  for (auto& result : texts) CHECK(result.get() == "before");
  CHECK(sum.get() == 6);
  CHECK(count.get() == 2);
  CHECK(increased.get() == 11);
  CHECK(keeper.characters(nullptr).get() == "null");
  CHECK(keeper.unique(std::make_unique<int>(7)).get() == 7);
  CHECK(keeper.rvalue(std::make_unique<int>(8)).get() == 8);
  CHECK(keeper.callback([](int& n) { return n + 1; }, [] { return 1; }).get() == 2);
}

TEST_CASE("text of any length arrives whole") {
  App app;
  app.add_executor("held", mainspring::PoolOptions{});
  auto& keeper = app.add<Keeper>();
  for (std::string text; text.size() < 4200; text += static_cast<char>(text.size())) {
    if (text.size() > 300 && (text.size() + 1) % 256 > 2) continue;
    CHECK(keeper.reference(text).get() == text);
    CHECK(keeper.view(text).get() == text);
    CHECK(keeper.both(text, text).get() == text + text);
  }
}

TEST_CASE("owned arguments do not stop a call from being stored without allocation") {
  using mainspring::reflect::detail::Owned;
  CHECK(std::is_nothrow_move_constructible_v<Owned<const std::string&>>);
  CHECK(std::is_nothrow_move_constructible_v<Owned<std::string_view>>);
  CHECK(std::is_nothrow_move_constructible_v<Owned<const char*>>);
  CHECK(std::is_nothrow_move_constructible_v<Owned<std::span<const int>>>);

  using mainspring::reflect::detail::Argument;
  using Text = std::string;
  constexpr std::size_t room = 88;
  CHECK(std::is_nothrow_move_constructible_v<Argument<Text, Text>>);
  CHECK(sizeof(Argument<Text, Text>) == room);
  CHECK(2 * sizeof(Argument<Text, Text, Text, long>) + sizeof(long) == room);
  CHECK(2 * sizeof(Argument<Text, Text, Text, long, long, long>) + 3 * sizeof(long) == room);
}

TEST_CASE("jobs run from a static library, a source file and a private base") {
  ManualClock clock;
  App app(clock);
  auto& archiver = app.add<Archiver>();
  auto& local = app.add<Local>();
  auto& secretive = app.add<post::Secretive>();
  app.start();
  clock.advance(2s);
  mainspring::testing::wait_until_idle(app);
  CHECK(local.runs == 1);
  CHECK(secretive.total() == 101);
  CHECK(ran_elsewhere(local.where()));
  app.job("post::Secretive::audit").cancel();
  clock.advance(3min);
  mainspring::testing::wait_until_idle(app);
  CHECK(archiver.runs == 3);
}
