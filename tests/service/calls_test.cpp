#include "services.mainspring.hpp"
#include "support/rig.hpp"

using namespace mainspring;
using namespace test;

TEST_CASE("an async call leaves the caller's thread: by reference, interface and self-call") {
  App app;
  Mailer& mailer = app.add<Mailer>();
  const Postbox& postbox = mailer;
  const auto me = std::this_thread::get_id();
  CHECK(mailer.where().get() != me);
  CHECK(postbox.where().get() != me);
  CHECK(mailer.ask_myself().get() != me);
  CHECK(mailer.Mailer::where().get() == me);
  CHECK(Mailer().where().get() == me);
}

TEST_CASE("a result and an exception arrive by Future, or else at the error handler") {
  Rig rig;
  Mailer& mailer = rig.app.add<Mailer>();
  CHECK(mailer.unread("someone").get() == 42);
  CHECK_THROWS_AS(mailer.unread("").get(), std::invalid_argument);
  mailer.unread("");
  rig.idle();
  mailer.run([] { throw 1.5; });
  rig.idle();
  CHECK(rig.errors.all() ==
        Lines{"Mailer::unread: no such user", "Mailer::run: an exception of type double"});
}

TEST_CASE("a private method's 2 s fixed delay with a 3 s body runs every 5 s, or 2 s if async") {
  Rig rig;
  const auto three_seconds = [&] { rig.body(3s)({}); };
  Seconds expected;
  SUBCASE("plain") { rig.app.add<Delayed>(three_seconds), expected = Seconds{0, 5, 10}; }
  SUBCASE("async") {
    rig.app.add<DelayedAsync>(three_seconds), expected = Seconds{0, 2, 4, 6, 8, 10};
  }
  rig.app.start();
  rig.clock.advance(10s);
  CHECK(rig.starts.all() == expected);
}

TEST_CASE("an async job runs on the async executor, and its errors are the job's") {
  Rig rig;
  rig.app.add<DelayedAsync>([] { throw std::runtime_error(thread_name().substr(0, 6)); });
  rig.app.start();
  rig.clock.advance(0s);
  CHECK(rig.app.job("DelayedAsync::tick").status().last_error == "async-");
}

TEST_CASE("a 5 s fixed rate with bodies of 6, 6, 2 and 3 s starts at 0, 6, 12, 15 and 20 s") {
  Rig rig;
  const std::vector<Duration> lengths{6s, 6s, 2s, 3s, 0s};
  rig.app.add<Rated>([&] { rig.body(lengths.at(rig.starts.all().size()))({}); });
  rig.app.start();
  rig.clock.advance(20s);
  CHECK(rig.starts.all() == Seconds{0, 6, 12, 15, 20});
}

TEST_CASE("attributes give jobs their names, options and arguments") {
  Rig rig;
  rig.app.add<Everything>([&](std::string note) { rig.notes.add(std::move(note)); });
  Lines names;
  for (const Job& job : rig.app.jobs()) names.push_back(job.name());
  CHECK(names == Lines{"Everything::thrice", "Everything::thrice#2", "third", "Everything::flaky",
                       "Everything::polite", "Everything::disabled"});
  rig.app.start();
  rig.clock.advance(1h);
  CHECK(rig.notes.all() ==
        Lines{"thrice", "thrice", "thrice", "attempt 1", "attempt 2", "can be stopped"});
  CHECK(rig.errors.all() == Lines{"Everything::flaky: bang"});
}

TEST_CASE("a serial object's calls and jobs run one at a time, in order") {
  Rig rig;
  rig.app.add_executor("bank", {.max_size = 8, .queue_capacity = 10});
  Account& account = rig.app.add<Account>();
  rig.app.start();
  std::vector<Future<int>> balances(500);
  for (auto& balance : balances) balance = account.add(1);
  for (int expected = 0; auto& balance : balances) CHECK(balance.get() == ++expected);
  {
    std::vector<std::jthread> callers(4);
    for (auto& caller : callers) {
      caller = std::jthread([&] {
        for (int i = 0; i < 500; ++i) account.add(1);
      });
    }
  }
  account.run([&] { rig.clock.sleep_for(1500ms); });
  account.add(500);
  rig.clock.advance(1500ms);
  CHECK(account.balance == 6000);
}

TEST_CASE("waiting on the serial object that you are inside throws") {
  Rig rig;
  rig.app.add_executor("bank", PoolOptions{});
  Account& account = rig.app.add<Account>();
  CHECK(error_of([&] { account.run([&] { account.add(1).get(); }).get(); }) ==
        "waiting for Account::add inside the same [[serial]] object would never end; use `then` "
        "instead");
}

TEST_CASE("a worker that waits on a serial object finishes, and never passes its queue") {
  Rig rig;
  rig.app.add_executor("bank", {.max_size = 1});
  Account& account = rig.app.add<Account>();
  const auto deposits = [&] {
    const auto waiter = std::this_thread::get_id();
    account.run([waiter] { CHECK(std::this_thread::get_id() != waiter); });
    account.add(1);
    const int first = account.add(10).get();
    return std::pair(first, account.add(100).get());
  };
  CHECK(rig.app.submit("bank", deposits).get() == std::pair(11, 111));
}

TEST_CASE("an unknown executor fails at add") {
  App app;
  const std::string error = error_of([&] { app.add<Account>(); });
  CHECK(error.find("services.hpp:") != std::string::npos);
  CHECK(error.find("there is no executor named 'bank'") != std::string::npos);
  CHECK(app.jobs().empty());
}
