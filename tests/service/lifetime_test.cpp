#include "cyclic_parts.mainspring.hpp"
#include "more_parts.mainspring.hpp"
#include "parts.mainspring.hpp"
#include "services.mainspring.hpp"
#include "support/rig.hpp"

using namespace mainspring;
using namespace test;

namespace {

Note into(Record<std::string>& notes) {
  return [&notes](std::string note) { notes.add(std::move(note)); };
}

std::size_t thread_count(const App& app) {
  std::size_t count = 0;
  for (const auto& [name, stats] : app.executor_stats()) count += stats.threads;
  return count;
}

}  // namespace

TEST_CASE("instances have their own names and placeholders, and come and go while running") {
  Rig rig;
  rig.app.add<Tenant>(Instance{"acme"}, "acme", into(rig.notes));
  rig.app.start();
  rig.clock.advance(0s);
  Tenant& globex =
      rig.app.add<Tenant>(Instance{"globex", {{"every", "4s"}}}, "globex", into(rig.notes));
  rig.clock.advance(5s);
  CHECK(rig.notes.take() ==
        Lines{"acme started", "acme pulled", "globex started", "globex pulled", "globex pulled"});
  CHECK(error_of([&] { rig.app.add<Tenant>(Instance{"acme"}, "twin", into(rig.notes)); }) ==
        "there is already a job named 'acme/Tenant::pull'");

  globex.run([&] {
    rig.clock.sleep_for(1s);
    globex.run([&] { rig.notes.add("drained"); });
  });
  rig.app.remove(globex);
  CHECK(rig.notes.take() ==
        Lines{"twin destroyed", "drained", "globex stopped", "globex destroyed"});
  CHECK(!rig.app.find_job("globex/Tenant::pull"));
  rig.app.add<Tenant>(Instance{"globex"}, "again", into(rig.notes));
  CHECK(error_of([&] { rig.app.remove("acne"); }) ==
        "there is no instance named 'acne'; did you mean 'acme'?");
}

TEST_CASE("an object can remove itself") {
  Rig rig;
  Tenant& tenant = rig.app.add<Tenant>("tenant", into(rig.notes));
  tenant.run([&] {
    rig.app.remove(tenant);
    rig.notes.add("still here");
  });
  rig.idle();
  CHECK(rig.notes.all() == Lines{"still here", "tenant destroyed"});
}

TEST_CASE("a shared object outlives its removal and its App, and then refuses calls") {
  std::shared_ptr<Mailer> mailer;
  {
    App app;
    mailer = app.make_shared<Mailer>();
    CHECK(mailer->unread("someone").get() == 42);
    SUBCASE("removed") {
      app.remove(mailer);
      CHECK(refusal_of([&] { mailer->unread("someone").get(); }) == Refusal::shut_down);
    }
    SUBCASE("left") {}
  }
  CHECK(refusal_of([&] { mailer->unread("someone").get(); }) == Refusal::shut_down);
}

TEST_CASE("attach schedules an object that exists") {
  Rig rig;
  const auto rated = std::make_shared<Rated>([&] { rig.starts.add(rig.seconds()); });
  rig.app.start();
  CHECK(&rig.app.attach(rated) == rated.get());
  CHECK(error_of([&] { rig.app.attach(rated); }) == "this Rated has been added already");
  rig.clock.advance(5s);
  CHECK(rig.starts.all() == Seconds{0, 5});
}

TEST_CASE("leaving the scope drains, stops and destroys in reverse, with a drain after each") {
  Record<std::string> notes;
  {
    ManualClock clock;
    App app(clock);
    app.add_executor("async", {.max_size = 1});
    Mailer& mailer = app.add<Mailer>();
    Tenant& a = app.add<Tenant>(Instance{"a"}, "a", into(notes), &mailer);
    app.add<Tenant>(Instance{"b"}, "b", into(notes), &mailer);
    app.start();
    clock.advance(0s);
    notes.take();
    mailer.run([&] { clock.sleep_for(3s); });
    mailer.run([&] { a.run([&] { notes.add("queued by queued work"); }); });
  }
  CHECK(notes.all() == Lines{"queued by queued work", "b stopped", "a stopped", "b destroyed",
                             "b said goodbye", "a destroyed", "a said goodbye"});
}

TEST_CASE("an object's own thread loses no call before its stop hook ends it") {
  int made = 0, handled = 0;
  Rig rig;
  const Producer& producer = rig.app.add<Producer>(made, handled);
  rig.app.start();
  REQUIRE(eventually([&] { return rig.app.executor_stats().front().second.completed > 10; }));
  SUBCASE("stop") { CHECK(!rig.app.stop()); }
  SUBCASE("remove") { rig.app.remove(producer); }
  CHECK(made == handled);
}

TEST_CASE("a call after the stop completes as shut down, or is reported") {
  Rig rig;
  Mailer& mailer = rig.app.add<Mailer>();
  mailer.where().get();
  CHECK(!rig.app.stop());
  CHECK(thread_count(rig.app) == 0);
  CHECK(refusal_of([&] { mailer.unread("someone").get(); }) == Refusal::shut_down);
  mailer.run([] {});
  CHECK(rig.errors.all() ==
        Lines{"Mailer::run: a call of Mailer::run did not run: its executor has shut down"});
  CHECK_THROWS_AS(rig.app.add<Mailer>(), Error);
  CHECK_THROWS_AS(rig.app.start(), Error);
}

TEST_CASE(
    "at the deadline queued calls complete, running work is named, and nothing is destroyed") {
  Record<std::string> notes;
  {
    Rig rig;
    rig.app.add_executor("async", {.max_size = 1});
    Mailer& mailer = rig.app.add<Mailer>();
    rig.app.add<Tenant>("tenant", into(notes));
    rig.app.add<Rated>([&] { rig.clock.sleep_for(1h); });
    rig.app.start();
    mailer.run([&] { rig.clock.sleep_for(1h); });
    Future<int> queued = mailer.unread("someone");
    rig.clock.advance(0s);
    notes.take();

    const std::optional<Overrun> overrun = rig.app.stop();
    CHECK(rig.seconds() == 25);
    REQUIRE(overrun);
    CHECK(overrun->running == Lines{"Mailer::run", "Rated::tick"});
    CHECK(refusal_of([&] { queued.get(); }) == Refusal::shut_down);
    CHECK(rig.log.all() ==
          Lines{"the stop's deadline of 25s has passed; still running: Mailer::run, Rated::tick"});
    CHECK(notes.all().empty());
  }
  CHECK(notes.all() == Lines{"tenant stopped", "tenant destroyed"});
}

TEST_CASE("a stop that does not wait for queued work") {
  Rig rig;
  rig.app.add_executor("bank", {.max_size = 1});
  Account& account = rig.app.add<Account>();
  Future<void> running = account.run([&] { rig.clock.sleep_for(3s); });
  Future<int> behind_it = account.add(1);
  Future<void> in_the_pool = rig.app.submit("bank", [] {});
  rig.clock.advance(0s);
  CHECK(!rig.app.stop({.queued = Queued::refuse}));
  CHECK_NOTHROW(running.get());
  CHECK(refusal_of([&] { behind_it.get(); }) == Refusal::shut_down);
  CHECK(refusal_of([&] { in_the_pool.get(); }) == Refusal::shut_down);
}

TEST_CASE("a stop completes calls that a user's executor never runs") {
  std::vector<std::function<void()>> never_run;
  App app;
  app.add_executor("dead", make_executor([&](auto run) { never_run.push_back(std::move(run)); }));
  Future<void> call = app.submit("dead", [] {});
  CHECK(!app.stop({.timeout = 0s}));
  CHECK(refusal_of([&] { call.get(); }) == Refusal::shut_down);
}

TEST_CASE("a start that fails half-way stops what it had started, and leaves no thread") {
  Rig rig;
  rig.app.add<Tenant>(Instance{"a"}, "a", into(rig.notes)).run([] {});
  rig.app.add<Tenant>(Instance{"broken"}, "broken", into(rig.notes));
  rig.app.add<Tenant>(Instance{"c"}, "c", into(rig.notes));
  CHECK(error_of([&] { rig.app.start(); }) == "cannot open");
  rig.clock.advance(1min);
  CHECK(rig.notes.all() == Lines{"a started", "a stopped"});
  CHECK(thread_count(rig.app) == 0);
}

TEST_CASE("an add that fails half-way leaves no job and no object") {
  Rig rig;
  rig.app.schedule("third", Trigger(), [] {});
  rig.app.start();
  CHECK_THROWS_AS(rig.app.add<Everything>(into(rig.notes)), Error);
  CHECK(error_of([&] { rig.app.add<Tenant>("broken", into(rig.notes)); }) == "cannot open");
  rig.clock.advance(1min);
  CHECK(rig.app.jobs().size() == 1);
  CHECK(rig.notes.all() == Lines{"broken destroyed"});
}

TEST_CASE("a user's post-processor sees every object and the App's life, and can schedule") {
  struct Watcher final : PostProcessor {
    explicit Watcher(Note into) : note(std::move(into)) {}
    void process(Object& object) override {
      note("process " + object.qualify(object.type().name));
      object.schedule(
          object.qualify("audit"), [](const Config&) { return Schedule{once(1s)}; },
          [this] { note("audit"); });
    }
    void release(Object& object) noexcept override { note("release " + object.instance()); }
    void start() override { note("start"); }
    void stopping() noexcept override { note("stopping"); }
    void stop() noexcept override { note("stop"); }
    Note note;
  };
  Record<std::string> notes;
  {
    Rig rig;
    rig.app.add<Mailer>(Instance{"early"});
    rig.app.use(std::make_shared<Watcher>(into(notes)));
    rig.app.start();
    rig.app.remove(rig.app.add<Mailer>(Instance{"late"}));
    rig.clock.advance(1s);
  }
  CHECK(notes.all() == Lines{"process early/Mailer", "start", "process late/Mailer", "release late",
                             "audit", "stopping", "stop", "release early"});
}

TEST_CASE("components are added in one call, each after what it needs") {
  App app;
  app.add_components<components::parts>();
  CHECK(&app.get<Shop>().storage == &app.get<Disk>());
  CHECK(&app.get<Shop>().clock == &app.clock());
  CHECK(&app.get<Storage>() == &app.get<Disk>());
}

TEST_CASE("a missing, ambiguous or cyclic dependency names the chain, and adds nothing") {
  App app;
  CHECK(error_of([&] { app.add_components<components::more_parts>(); }) ==
        "cannot build Hen -> Egg: no such object has been added");
  CHECK(error_of([&] { app.add_components<components::parts, components::more_parts>(); }) ==
        "cannot build Shop -> Storage: several would do: Disk, Tape");
  CHECK(error_of([&] { app.add_components<components::more_parts, components::cyclic_parts>(); }) ==
        "components need each other: Hen -> HensEgg -> Hen");
  CHECK_THROWS_AS(static_cast<void>(app.get<Tape>()), Error);
}

TEST_CASE("a worker can remove an object whose calls are queued behind it") {
  Rig rig;
  rig.app.add_executor("async", PoolOptions{.max_size = 1});
  const Note note = [&](const std::string& text) { rig.notes.add(text); };
  Tenant& tenant = rig.app.add<Tenant>("acme", note);
  rig.app.site().post([&] {
    tenant.run([&] { note("called"); });
    rig.app.remove(tenant);
  });
  rig.idle();
  CHECK(rig.notes.all() == Lines{"called", "acme destroyed"});
}

TEST_CASE("a thread that a serial object's stop hook joins is not left waiting for its turn") {
  Rig rig;
  SerialProducer& producer = rig.app.add<SerialProducer>();
  rig.app.start();
  CHECK(!rig.app.stop());
  CHECK(producer.error.starts_with("gave up waiting for SerialProducer::handle"));
  CHECK(producer.handled);
}

TEST_CASE("shared_from_this works on an object that the App has built") {
  App app;
  Session& session = app.add<Session>();
  CHECK(session.self().get().get() == &session);
}

TEST_CASE("removals that finish in the background keep their order") {
  Rig rig;
  const Note note = [&](const std::string& text) { rig.notes.add(text); };
  Mailer& mailer = rig.app.add<Mailer>(Instance{"acme"});
  Tenant& tenant = rig.app.add<Tenant>(Instance{"acme"}, "acme", note, &mailer);
  tenant.run([&] { rig.gate.pass(); });
  rig.app.submit([&] { rig.app.remove("acme"); }).get();
  CHECK(mailer.unread("still there").get() == 42);
  rig.gate.open();
  rig.idle();
  CHECK(rig.notes.all() == Lines{"acme destroyed", "acme said goodbye"});
}

TEST_CASE("adding a class twice says how to") {
  App app;
  app.add<Rated>([] {});
  CHECK(error_of([&] {
          app.add<Rated>([] {});
        }).ends_with("give each object a mainspring::Instance"));
}

TEST_CASE("the handler of a stop hook's error can stop the App, and the other hooks still run") {
  Rig rig;
  rig.app.on_error([&](const Failure& failure) {
    rig.errors.add(failure.message);
    CHECK(!rig.app.stop());
  });
  rig.app.add<Tenant>("tenant", into(rig.notes));
  const Grumpy& grumpy = rig.app.add<Grumpy>();
  rig.app.start();
  SUBCASE("in a stop") {}
  SUBCASE("in a removal") { rig.app.remove(grumpy); }
  CHECK(!rig.app.stop());
  CHECK(rig.seconds() == 0);
  CHECK(rig.errors.all() == Lines{"will not close"});
  CHECK(rig.notes.all().back() == "tenant stopped");
}

namespace {

/// Gives each object a job and hooks, and fails where it is told to.
struct Auditor final : PostProcessor {
  Auditor(Note into, std::string failure) : note(std::move(into)), fails_at(std::move(failure)) {}

  void process(Object& object) override {
    object.schedule(
        object.qualify("audit"), [](const Config&) { return Schedule{once(1s)}; },
        step(object, "audit"));
    object.on_start("open", step(object, "open"));
    object.on_stop("close", step(object, "close"));
    step(object, "process")();
  }
  std::function<void()> step(const Object& object, const std::string& name) {
    return [this, text = object.qualify(name)] {
      if (text == fails_at) throw std::runtime_error("cannot " + text);
      note(text);
    };
  }

  Note note;
  std::string fails_at;
};

}  // namespace

TEST_CASE("a post-processor whose use fails leaves nothing") {
  Rig rig;
  rig.app.add<Mailer>(Instance{"a"});
  rig.app.add<Mailer>(Instance{"b"});
  rig.app.start();
  std::string failure;
  Lines expected;
  SUBCASE("in process") { failure = "b/process", expected = {"a/process"}; }
  SUBCASE("in a start hook") {
    failure = "b/open", expected = {"a/process", "b/process", "a/open", "a/close"};
  }
  auto auditor = std::make_shared<Auditor>(into(rig.notes), failure);
  const std::weak_ptr watched = auditor;
  CHECK(error_of([&] { rig.app.use(std::move(auditor)); }) == "cannot " + failure);
  CHECK(watched.expired());
  CHECK(rig.app.jobs().empty());
  rig.app.use(std::make_shared<PostProcessor>());
  rig.clock.advance(1min);
  rig.app.stop();
  CHECK(rig.notes.all() == expected);
}

TEST_CASE("a post-processor that comes after the start has its hooks run") {
  Rig rig;
  rig.app.add<Tenant>(Instance{"a"}, "a", [](const std::string&) {});
  rig.app.start();
  rig.app.use(std::make_shared<Auditor>(into(rig.notes), ""));
  rig.clock.advance(1s);
  rig.app.stop();
  CHECK(rig.notes.all() == Lines{"a/process", "a/open", "a/audit", "a/close"});
}
