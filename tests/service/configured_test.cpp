#include "services.mainspring.hpp"
#include "support/rig.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <cstdio>

using namespace mainspring;
using namespace test;

namespace {

class File {
 public:
  File(const std::string& name, const std::string& text)
      : path("/tmp/mainspring-" + std::to_string(getpid()) + "-" + name) {
    write(text);
  }
  File(const File&) = delete;
  ~File() { std::remove(path.c_str()); }

  void write(const std::string& text) const {
    std::FILE* file = std::fopen(path.c_str(), "w");
    REQUIRE(file);
    std::fputs(text.c_str(), file);
    std::fclose(file);
  }

  const std::string path;
};

struct Configured : File, Rig {
  explicit Configured(const std::string& text, const std::string& name = "app.toml")
      : File(name, text), Rig(Config::load(path)) {}

  Note note() {
    return [this](const std::string& text) {
      notes.add(std::to_string(static_cast<int>(seconds() * 1000)) + " " + text);
    };
  }
  void add_rated() {
    app.add<Rated>([this] { starts.add(seconds()); });
  }
  /// The message without the file's name.
  std::string error_in(const std::function<void()>& work) const {
    const std::string error = error_of(work);
    return error.starts_with(path) ? error.substr(path.size()) : error;
  }
};

}  // namespace

TEST_CASE("Spring's XML declares pools and tasks") {
  Configured rig(R"(<beans xmlns="http://www.springframework.org/schema/beans"
         xmlns:task="http://www.springframework.org/schema/task">
    <bean id="nightly" class="com.example.Reports"/>
    <task:scheduler id="timers" pool-size="4"/>
    <task:executor id="mail" pool-size="2-8" queue-capacity="500" rejection-policy="CALLER_RUNS"/>
    <task:annotation-driven executor="mail" scheduler="timers" exception-handler="pager"/>
    <task:scheduled-tasks scheduler="timers">
      <task:scheduled ref="reports" method="summarise" cron="0/2 * * * * ?"/>
      <task:scheduled ref="nightly" method="flush" fixed-delay="1750"/>
      <task:scheduled ref="summaries" method="summarise" trigger="soon"/>
    </task:scheduled-tasks></beans>)",
                 "tasks.xml");
  rig.app.add<Reports>(rig.note());
  Mailer& mailer = rig.app.add<Mailer>();
  rig.app.add_trigger("soon", once(1s));
  rig.app.add_error_handler("pager", [&](const Failure& f) { rig.log.add("paged: " + f.message); });
  rig.app.start();
  rig.clock.advance(2s);
  CHECK(rig.notes.all() == Lines{"0 flush", "1000 summarise", "1750 flush", "2000 summarise"});
  CHECK(rig.app.find_job("Reports::summarise#2"));

  mailer.run([] { throw std::runtime_error(thread_name().substr(0, 5)); });
  rig.idle();
  CHECK(rig.log.all() == Lines{"paged: mail-"});
  CHECK(rig.errors.all().empty());
}

TEST_CASE("configuration fills placeholders, and overrides or disables any job") {
  Configured rig(R"(
    [values]
    every = "2s"
    [jobs."Rated::tick"]
    fixed_rate = "3s"
    [jobs.from_code]
    enabled = false
  )");
  rig.app.add<Tenant>("tenant", rig.note());
  rig.add_rated();
  rig.app.schedule("from_code", fixed_rate(1s), [] { throw 1; }, {.run_at_start = true});
  rig.app.start();
  rig.clock.advance(3s);
  CHECK(rig.starts.all() == Seconds{0, 3});
  CHECK(rig.notes.all().back() == "2000 tenant pulled");
  CHECK(rig.errors.all().empty());
}

TEST_CASE("a job that the configuration switches on keeps its attribute's zone") {
  Rig rig(Config().set("jobs.Everything::disabled.cron", "0 0 12 * * ?"));
  rig.app.add<Everything>([](const std::string&) {});
  rig.app.start();
  CHECK(format_instant(*rig.app.job("Everything::disabled").status().next_run) ==
        "2030-01-01T03:00:00Z");
}

TEST_CASE("configuration sizes a pool, and leaves what it does not mention as the code has it") {
  Rig rig(Config().set("executors.mail.max_size", 2));
  rig.app.add_executor("mail",
                       {.max_size = 9, .queue_capacity = 0, .rejection_policy = Rejection::abort});
  const auto call = [&] { rig.app.submit("mail", [&] { rig.clock.sleep_for(1s); }); };
  call();
  call();
  CHECK(refusal_of(call) == Refusal::rejected);
}

TEST_CASE("a reload applies what changed, leaves the rest, and a bad file changes nothing") {
  Configured rig("[values]\nevery = '10s'\n");
  rig.app.add<Tenant>("tenant", rig.note());
  rig.app.add<Reports>(rig.note());
  rig.add_rated();
  const Job from_code = rig.app.schedule("from_code", fixed_rate(1h), [] {});
  rig.app.start();
  rig.clock.advance(2s);
  rig.notes.take();

  rig.write(R"(
    values.every = "3s"
    jobs.from_code.fixed_rate = "2h"
    jobs.sums = { ref = "reports", method = "summarise", cron = "0/4 * * * * ?" }
  )");
  rig.app.reload();
  rig.clock.advance(3s);
  CHECK(rig.notes.take() == Lines{"2000 tenant pulled", "4000 summarise", "5000 tenant pulled"});
  CHECK(rig.starts.all() == Seconds{0, 5});
  CHECK(from_code.status().trigger.text() == "fixed_rate = 2h");

  for (const char* bad : {"values.every = '1s'\njobs.nope.enabled = false", "values.every = 'soon'",
                          "values.every = '1s'\njobs.from_code.executor = 'nope'", "[values"}) {
    rig.write(bad);
    CHECK_THROWS_AS(rig.app.reload(), Error);
  }
  rig.clock.advance(2s);
  CHECK(rig.notes.take().empty());
  CHECK(rig.app.find_job("sums"));

  rig.write("values.every = '3s'\nexecutors.async.max_size = 3");
  rig.app.reload();
  CHECK(!rig.app.find_job("sums"));
  CHECK(from_code.status().trigger.text() == "fixed_rate = 1h");
  CHECK(rig.log.all() == Lines{"changes to executors take effect at the next start"});
}

TEST_CASE("an unknown object, method, job or name is an error with file, line and a suggestion") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[jobs.a]\nref = 'reprots'\nmethod = 'flush'\nfixed_rate = '1s'",
       ":2:*there is no object named 'reprots'; did you mean '*eports'?"},
      {"[jobs.a]\nref = 'reports'\nmethod = 'flsuh'\nfixed_rate = '1s'",
       ":3:*there is no method of Reports named 'flsuh'; did you mean 'flush'?"},
      {"[jobs.a]\nref = 'reports'\nmethod = 'print'\nfixed_rate = '1s'",
       ":3:*Reports::print cannot be scheduled*"},
      {"\n[jobs.'Rated::tik']\nenabled = false",
       ":2:*there is no job named 'Rated::tik'; did you mean 'Rated::tick'?"},
      {"[jobs.'Rated::tick']\ntrigger = 'soon'", ":2:*there is no trigger named 'soon'*"},
      {"[jobs.'Rated::tick']\nexecutor = 'asinc'", ":2:*did you mean 'async'?"},
      {"[app]\nexception_handler = 'pager'", ":2:*there is no error handler named 'pager'*"},
      {"[app]\nasync_executor = 'mail'", ":2:*there is no executor named 'mail'*"},
  };
  for (const auto& [text, pattern] : cases) {
    Configured rig(text);
    const std::string error = rig.error_in([&] {
      rig.app.add<Reports>();
      rig.add_rated();
      rig.app.start();
    });
    CHECK_MESSAGE(fnmatch(pattern.c_str(), error.c_str(), 0) == 0, error);
  }
}

TEST_CASE("a reload that only moves a job's bounds keeps it in step, and repeats nothing") {
  const auto ending = [](const std::string& time) {
    Config config;
    for (const std::string job : {"once", "rate", "delay", "later"}) {
      config.set("jobs." + job + ".end_at", "2030-01-01T00:" + time + "Z");
    }
    return config;
  };
  Rig rig(ending("00:25"));
  const auto add = [&](const std::string& name, const Trigger& trigger) {
    rig.app.schedule(name, trigger, [&rig, name] {
      rig.notes.add(std::to_string(static_cast<int>(rig.seconds())) + " " + name);
    });
  };
  add("once", once(1s));
  add("rate", fixed_rate(10s));
  add("delay", fixed_delay(11s, 2s));
  add("later", once(37s));
  rig.app.start();
  rig.clock.advance(14s);
  CHECK(rig.notes.take() == Lines{"0 rate", "1 once", "2 delay", "10 rate", "13 delay"});
  rig.app.reload(ending("00:26"));
  rig.clock.advance(14s);
  CHECK(rig.notes.take() == Lines{"20 rate", "24 delay"});
  rig.app.reload(ending("00:39"));
  rig.clock.advance(1min);
  CHECK(rig.notes.take() == Lines{"30 rate", "35 delay", "37 later"});
}

TEST_CASE("a placeholder's duration from TOML needs its unit, and an error names the placeholder") {
  const auto error_with = [](const std::string& value, const Config::Overrides& overrides = {}) {
    Configured rig("[values]\nevery = " + value);
    return error_of([&] { rig.app.add<Tenant>(Instance{"a", overrides}, "a", rig.note()); });
  };
  CHECK(error_with("5").ends_with(
      R"(: fixed_rate = '${every:10s}': fixed_rate needs a unit, as in "5s" or "5ms")"));
  CHECK(error_with("'fast'").find("'${every:10s}': 'fast' is not a") != std::string::npos);
  CHECK(error_with("5", {{"every", "5000"}}) == "no error");
}

TEST_CASE("settings that have no effect are logged") {
  Rig rig(Config().set("executors.asinc.max_size", 2));
  rig.app.start();
  rig.app.reload(rig.app.config().set("admin.token", "new"));
  CHECK(rig.log.all() == Lines{"nothing uses the executor 'asinc'; did you mean 'async'?",
                               "changes to [admin] take effect at the next start"});
}
