#include "config/app_settings.hpp"
#include "config/job_spec.hpp"

#include "support/environment.hpp"
#include "support/errors.hpp"

#include <iconv.h>
#include <unistd.h>

#include <format>
#include <fstream>
#include <map>
#include <sstream>

using namespace mainspring;
using namespace mainspring::detail;
using namespace std::chrono;

namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

class TemporaryFile {
 public:
  TemporaryFile(std::string_view extension, const std::string& bytes)
      : path(std::format("/tmp/mainspring-config-{}.{}", getpid(), extension)) {
    write(bytes);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path.c_str()); }

  void write(const std::string& bytes) const { std::ofstream(path, std::ios::binary) << bytes; }

  const std::string path;
};

std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string repeated(std::string_view text, std::size_t count) {
  return replaced(std::string(count, '?'), "?", text);
}

std::string encoded(std::string text, const char* encoding) {
  std::string bytes(text.size() * 4 + 4, '\0');
  char *in = text.data(), *out = bytes.data();
  std::size_t in_left = text.size(), out_left = bytes.size();
  iconv_t converter = iconv_open(encoding, "UTF-8");
  REQUIRE(iconv(converter, &in, &in_left, &out, &out_left) == 0);
  iconv_close(converter);
  return bytes.substr(0, bytes.size() - out_left);
}

std::string in_beans(std::string_view body) {
  return std::format("<beans xmlns:t='http://www.springframework.org/schema/task'>\n{}</beans>",
                     body);
}

AppSettings read(std::string_view extension, const std::string& bytes) {
  return read_app_settings(Config::load(TemporaryFile(extension, bytes).path));
}

// A line for each executor and job, after the number of the line that declares it.
std::string summary(const AppSettings& app) {
  const auto line = [](const Reference& id) {
    return std::strtol(&id.where[id.where.find(':') + 1], nullptr, 10);  // 0 if it has none.
  };
  std::string text;
  for (const auto& [id, pool] : app.executors) {
    text += std::format("{} {}", line(id), id.name);
    text += !pool
                ? " inline\n"
                : std::format(" {}-{} queue {} {} policy {}\n", pool->core_size, pool->max_size,
                              pool->queue_capacity ? std::to_string(*pool->queue_capacity) : "any",
                              format_duration(pool->keep_alive),
                              static_cast<int>(pool->rejection_policy));
  }
  for (const JobSettings& job : app.jobs) {
    text += std::format("{} {}{}", line(job.id), job.id.name, job.enabled ? "" : " off");
    if (job.ref) text += std::format("({}.{})", job.ref->name, job.method->name);
    for (const Setting& s : job.settings) text += std::format(" {}={}", s.key, to_text(s.value));
    text += "\n";
  }
  return text;
}

}  // namespace

TEST_CASE("placeholders are filled from overrides, then configuration, then the environment") {
  const ScopedVariable rate("POLL_FIXED_RATE", "7s"), secret("secret", "a${b"), shadowed("A", "no");
  Config config;
  config.set("a", "1").set("b", "${a}${a}").set("c", 3).set("tenant.1", true).set("wait", 1500ms);
  config.set("values.app.mode", "fast").set("executors.mail.maxSize", 8);
  for (const auto& [text, filled] : Rows{{"plain $5 {x} }", "plain $5 {x} }"},
                                         {"${a}-${ b }", "1-11"},
                                         {"${c}", "over"},
                                         {"${tenant.${a}}", "true"},
                                         {"${wait}", "1.5s"},
                                         {"${poll.fixedRate}", "7s"},
                                         {"${secret}", "a${b"},
                                         {"${x:${y:0 0 1 * * ?}}", "0 0 1 * * ?"},
                                         {"${x:}", ""},
                                         {"${a:${unset}}", "1"},
                                         {"${x:12:30}", "12:30"},
                                         {"${x:{a}}", "{a}"},
                                         {"$${a} ${x:$${a}}", "${a} ${a}"},
                                         {"${app.mode}", "fast"},
                                         {"${executors.mail.max_size}", "8"}}) {
    CHECK(config.resolve(text, {{"c", "over"}}) == filled);
  }
  CHECK(config.find("b") == "${a}${a}");
  CHECK(!config.find("app.nothing"));
}

TEST_CASE("a unit can follow a placeholder for a real number") {
  const TemporaryFile file("toml", "[values]\nlarge = 3e5\nsmall = 0.0005\n");
  CHECK(Config::load(file.path).resolve("${large}ms ${small}s") == "300000.0ms 0.0005s");
}

TEST_CASE("a placeholder that cannot be filled is refused quickly") {
  Config config;
  config.set("ping", "${pong}").set("pong", "${ping}").set("broken", "${x");
  config.set("n0", "").set("big", std::string(40'000, 'x'));
  for (int i = 1; i < 30; ++i)
    config.set(std::format("n{}", i), repeated(std::format("${{n{}}}", i - 1), 9));
  for (const auto& [text, message] : Rows{{"${poll.rate}", "'${poll.rate}' has no value"},
                                          {"${unset} ${a", "no closing '}'"},
                                          {"${}", "has no key"},
                                          {"${broken}", "in the value of 'broken'"},
                                          {"${ping}", "'ping' -> 'pong' -> 'ping'"},
                                          {"${n29}", "at most 1000 placeholders"},
                                          {"${big}${big}", "at most 65536 bytes"},
                                          {repeated("${", 20'000), "more than 32 deep"}}) {
    check_error([&] { return config.resolve(text); }, message);
  }
}

TEST_CASE("TOML loads alike however it was saved") {
  const std::string clean = contents("data/shop.toml");
  for (const std::string& bytes :
       {clean, "\xEF\xBB\xBF" + clean, replaced(clean, "\n", " \r\n"),
        replaced(replaced(clean, "core_size", "coreSize"), "[app]", "[App]")}) {
    const AppSettings app = read("toml", bytes);
    CHECK(summary(app) ==
          "6 mail 2-8 queue 500 90s policy 2\n"
          "13 Orders::poll fixed_rate=5s retries=3\n"
          "17 Orders::close_deliveries off\n"
          "20 报表(reports.summarise) cron=0 0 9 * * MON-FRI zone=Asia/Shanghai calendar=holidays "
          "end_at=2030-01-01T00:00:00+08:00\n");
    CHECK(app.stop_timeout == 10s);
    CHECK(app.async_executor.value().name == "mail");
    CHECK(app.calendars.at(0).first == "holidays");
    CHECK(app.calendars.at(0).second == Calendar(Zone::named("Asia/Shanghai"))
                                            .exclude_date(2027y / 5 / 3)
                                            .exclude_dates(2027y / 10 / 1, 2027y / 10 / 7)
                                            .exclude_yearly(January / 1)
                                            .exclude_weekday(Saturday)
                                            .exclude_weekday(Sunday)
                                            .exclude_hours(22h, 6h));
  }
}

TEST_CASE("Spring's XML loads alike however it was saved") {
  const std::string clean = replaced(contents("data/tasks.xml"), "mail", "邮件");
  const std::string wide = "\xEF\xBB\xBF" + replaced(clean, "UTF-8", "UTF-16");
  for (const std::string& bytes :
       {clean, "\xEF\xBB\xBF" + clean, replaced(clean, "\n", "\r\n"), encoded(wide, "UTF-16LE"),
        encoded(wide, "UTF-16BE"), encoded(replaced(clean, "UTF-8", "GBK"), "GBK"),
        replaced(replaced(clean, "task:", "job:"), "xmlns:task", "xmlns:job")}) {
    const AppSettings app = read("XML", bytes);
    CHECK(summary(app) ==
          "5 timers 4-4 queue 10000 1min policy 0\n"
          "6 邮件 2-8 queue 500 90s policy 2\n"
          "9 (reports.summarise) cron=0/2 * * * * ? executor=timers\n"
          "10 (reports.flush) fixed_delay=750 executor=timers\n"
          "11 (reports.sample) fixed_rate=1000 initial_delay=3000 executor=timers\n");
    CHECK(read_job_spec(app.jobs.at(2).settings).trigger.text() ==
          "fixed_rate = 1s, initial_delay = 3s");
    CHECK(app.async_executor.value().name == "邮件");
    CHECK(app.scheduler_executor.value().name == "timers");
  }
}

TEST_CASE("XML names beans, triggers and handlers, and passes over other parts of Spring") {
  const AppSettings app = read("xml", in_beans(R"(
      <bean id="reports" class="shop.Reports"><property name="x" value="1"/></bean>
      <tx:annotation-driven xmlns:tx="http://www.springframework.org/schema/tx"/>
      <t:annotation-driven exception-handler="pager" proxy-target-class="true"/>
      <t:executor id="io" pool-size="${io.size:1-3}" keep-alive="${io.idle:30}"/>
      <scheduled-tasks xmlns="http://www.springframework.org/schema/task">
        <scheduled ref="reports" method="flush" trigger="tides"/>
      </scheduled-tasks>)"));
  CHECK(summary(app) == "6 io 1-3 queue 10000 30s policy 0\n8 (reports.flush)\n");
  CHECK(app.beans.at(0).first.name == "reports");
  CHECK(app.beans.at(0).second == "shop::Reports");
  CHECK(app.exception_handler.value().name == "pager");
  CHECK(app.jobs.at(0).trigger.value().name == "tides");
}

TEST_CASE("executors come in three kinds") {
  const AppSettings app = read("toml", R"([executors]
      a = {kind = "inline"}
      b = {core_size = 100, queue_capacity = "Unbounded"}
      c = {kind = "thread_per_task", max_size = 9, thread_name_prefix = "io-"})");
  CHECK(summary(app).starts_with("2 a inline\n3 b 100-100 queue any 1min policy 0\n4 c 0-9 "));
  CHECK(app.executors.at(2).pool.value().keep_alive == PoolOptions::thread_per_task(9).keep_alive);
  CHECK(app.executors.at(2).pool.value().thread_name_prefix == "io-");
}

TEST_CASE("a fault in TOML names its line, its cause and the fix") {
  for (const auto& [text, message] : Rows{
           {"[executor.a]", ":1:2: unknown table 'executor'; did you mean 'executors'?"},
           {"[app]\nstop_timout = '1s'",
            ":2:1: unknown key 'stop_timout' in app; did you mean 'stop_timeout'?"},
           {"[jobs.a]\n\nfixed_rate = 5", R"(:3:1: fixed_rate needs a unit, as in "5s" or "5ms")"},
           {"[jobs.a]\ntimeout = '5000'", ":2:1: timeout needs a unit"},
           {"[app]\nstop_timeout = '${t:30}'",
            ":2:1: stop_timeout = '${t:30}': stop_timeout needs a unit"},
           {"[jobs.a]\nfixed_rate = 5s", "durations need quotes"},
           {"[jobs.Orders::poll]", "put the name in quotes"},
           {"[jobs.a.b]", "put a name that has dots in quotes"},
           {"[jobs]\ncron = '-'", ":2:1: 'cron' must stand under [jobs.NAME]"},
           {"[[jobs]]", "must be a table"},
           {"[jobs.a]\nfixed_rate = '1s'\nfixedRate = '1s'", ":3:1: 'fixed_rate' is given twice"},
           {"[jobs.a]\ncron = '0 0 25 * * ?'", ":2:1: cron '0 0 25 * * ?': hour must be"},
           {"[jobs.a]\ncron = '${nightly}'", ":2:1: the placeholder '${nightly}' has no value"},
           {"[jobs.a]\nref = 'x'", ":1:7: a new job needs both ref"},
           {"[jobs.a]\nref = 'x'\nmethod = 'y'", ":1:7: a new job needs one of"},
           {"[jobs.a]\ntrigger = 'x'\ncron = '-'", ":3:1: cron cannot be combined with trigger"},
           {"[jobs.a]\nend_at = 2030-01-01T00:00:00", "is not an instant"},
           {"[executors.a]\ncore_size = 9\nmax_size = 2", ":1:12: executor 'a': "},
           {"[executors.a]\nmax_size = -1", ":2:1: max_size must be 0 or more"},
           {"[executors.a]\nqueue_capacity = 'none'", "unbounded"},
           {"[executors.a]\nrejection_policy = 'abrot'", "did you mean 'abort'?"},
           {"[executors.a]\nkind = 'inline'\nmax_size = 2", ":3:1: max_size does not apply"},
           {"[calendars.a]\nexclude_dates = ['01/02/2027']", ":2:1: '01/02/2027' is not a date"},
           {"[calendars.a]\nexclude_yearly = '25-12'", "not a month and a day"},
           {"[calendars.a]\nexclude_hours = '9-17'", "write '22:00-06:00'"},
           {"[calendars.a]\nexclude_weekdays = 'Sundy'", "did you mean 'Sunday'?"},
           {encoded("[app]", "UTF-16"), "save the file as UTF-8"},
           {"#\n[" + repeated("'=,#'.", 100'000) + "a]",
            ":2: keys or values nest more than 16 deep"},
           {"a = " + repeated("[", 100'000), "nest more than 16 deep"},
           {std::string((16 << 20) + 1, ' '), "larger than 16 MiB"},
       }) {
    check_error([&] { read("toml", text); }, message);
  }
  check_error([] { Config::load("data/none.toml"); }, "cannot read 'data/none.toml': No such file");
  check_error([] { Config::load("data"); }, "cannot read 'data': Is a directory");
  const std::string dots = repeated("[.", 40);
  CHECK_NOTHROW(
      read("toml", std::format("[values] # {0}\na = \"\\\"{0}\"\nb = '''\n'{0}''''", dots)));
}

TEST_CASE("a fault in XML names its line, its cause and the fix") {
  for (const auto& [body, message] : Rows{
           {"<t:executor id='a'\n pool-sise='2'/>",
            ":3:2: unknown attribute 'pool-sise' of <t:executor>; did you mean 'pool-size'?"},
           {"<t:exector/>", ":2:2: unknown element 't:exector'; did you mean 'executor'?"},
           {"<t:executor/>", "needs the attribute 'id'"},
           {"<t:executor id='a'/>\n<t:scheduler id='a'/>", ":3:2: 'a' is declared twice"},
           {"<t:executor id='a' pool-size='2-x'/>", "must be a whole number, not 'x'"},
           {"<task:executor id='a'/>", "is not declared"},
           {"<executor id='a'/>", "must be in the namespace"},
           {"<t:scheduled/>", "put it inside <scheduled-tasks>"},
           {"<t:scheduled-tasks><t:scheduled cron='-'/></t:scheduled-tasks>", "needs both ref"},
           {"<import resource='more.xml'/>", "is not supported"},
           {"<!-- 报表报表报表 -->\n<a>\n</b>\n\n\n", ":4:3: malformed XML"},
           {repeated("<a>", 100'000), "malformed XML"},
       }) {
    for (const char* encoding : {"UTF-8", "UTF-16"}) {
      check_error([&] { read("xml", encoded(in_beans(body), encoding)); }, message);
    }
  }
}

TEST_CASE("what is set wins over the file, and outlives a reload") {
  const TemporaryFile file(
      "toml", "[jobs.a]\ncron = '@daily'\nzone = 'UTC'\nretries = '${n}'\n[values]\nn = 1");
  const Config loaded = Config::load(file.path);
  Config config = loaded;
  config.set("jobs.a.fixedRate", 5s).set("n", 2).set("jobs.\"v1.2\".enabled", false);
  CHECK(summary(read_app_settings(config)) == "1 a retries=2 fixed_rate=5s\n0 v1.2 off\n");
  CHECK(loaded.find("n") == "1");

  file.write("[jobs.a]\njitter = '1s'");
  CHECK(summary(read_app_settings(config.reloaded())) ==
        "1 a jitter=1s fixed_rate=5s\n0 v1.2 off\n");
  file.write("[jobs");
  check_error([&] { return config.reloaded(); }, file.path + ":1:");
  CHECK(config.find("jobs.a.zone") == "UTC");

  check_error([&] { config.set("executors.mail.max_sise", 8); }, "did you mean 'max_size'?");
  check_error([&] { config.set("jobs.enabled", true); }, "write 'jobs.NAME.KEY'");
  check_error([&] { config.set("wait", hours::max()); }, "at most 50 years");
  check_error([&] { read_app_settings(config.set("jobs.b.timeout", 5)); },
              "Config::set(\"jobs.b.timeout\"): timeout needs a unit");
}

TEST_CASE("an optional library gets its table unchecked") {
  const TemporaryFile file("toml", "[admin]\nport = 8080\ntoken = '${token}'");
  const auto settings = read_section(Config::load(file.path).set("token", "t0p"), "admin");
  REQUIRE(settings.size() == 2);
  CHECK(as_count(settings[0]) == 8080);
  CHECK(as_string(settings[1]) == "t0p");
  CHECK(settings[1].where == file.path + ":3:1: token = '${token}'");
  CHECK(read_section(Config(), "admin").empty());
}

TEST_CASE("overrides come from a list, a map or set") {
  Config::Overrides overrides = std::map<std::string, std::string>{{"a", "1"}, {"b", "2"}};
  overrides.set("b", "3");
  CHECK(Config().resolve("${a} ${b}", overrides) == "1 3");
  CHECK(Config().resolve("${a} ${b:none}", {{"a", "4"}}) == "4 none");
}
