#include "config/job_spec.hpp"

#include "support/environment.hpp"
#include "support/errors.hpp"

using namespace mainspring;
using namespace mainspring::detail;
using namespace std::chrono_literals;

namespace {

using Settings = std::vector<Setting>;
using SettingRows = std::vector<std::pair<Settings, std::string>>;

const TimePoint now = std::chrono::sys_days(std::chrono::year(2027) / 1 / 15);

}  // namespace

TEST_CASE("a trigger is read in every spelling") {
  const ScopedVariable zone("TZ", "Europe/Berlin");
  for (const auto& [settings, text] : SettingRows{
           {{{"fixed_rate", 5s}, {"initial_delay", 1s}}, "fixed_rate = 5s, initial_delay = 1s"},
           {{{"fixedRate", 5000}}, "fixed_rate = 5s"},
           {{{"fixedDelayString", " 750 "}}, "fixed_delay = 750ms"},
           {{{"fixed-delay", "PT1M"}}, "fixed_delay = 1min"},
           {{{"initialDelay", 0}}, "initial_delay = 0s"},
           {{{"cron", "@daily"}}, R"(cron = "@daily", zone = "Europe/Berlin")"},
           {{{"cron", "0 0 9 ? * 2"}, {"dialect", "Quartz"}, {"zone", "gmt+8"}},
            R"(cron = "0 0 9 ? * 2", zone = "+08:00", dialect = "quartz")"},
           {{{"cron", "-"}, {"zone", "UTC"}}, R"(cron = "-")"},
           {{{"cron", ""}, {"zone", "UTC"}, {"fixed_rate", 1h}}, "fixed_rate = 1h"},
       }) {
    CHECK(read_job_spec(settings).trigger.text() == text);
    CHECK(check_job_settings(settings, now).empty());
  }
}

TEST_CASE("every option is read") {
  const JobSpec spec = read_job_spec(Settings{{"fixed_rate", 1s},
                                              {"name", "poll"},
                                              {"executor", "io"},
                                              {"maxConcurrent", "4"},
                                              {"misfire", "SKIP"},
                                              {"timeout", "90s"},
                                              {"retries", 2},
                                              {"backoff", 250},
                                              {"jitter", 2s},
                                              {"calendar", "office"},
                                              {"startAt", "2027-01-15T00:00:00Z"},
                                              {"end_at", "2027-01-16T00:00:00Z"},
                                              {"run_at_start", "True"},
                                              {"scope", "node"}});
  CHECK(spec.name == "poll");
  CHECK(spec.options == JobOptions{.executor = "io",
                                   .max_concurrent = 4,
                                   .misfire = Misfire::skip,
                                   .timeout = 90s,
                                   .retries = 2,
                                   .backoff = 250ms,
                                   .jitter = 2s,
                                   .calendar = "office",
                                   .start_at = now,
                                   .end_at = now + 24h,
                                   .run_at_start = true,
                                   .scope = Scope::node});
}

TEST_CASE("the tool and the runtime find the same fault in the same setting") {
  // The last setting of each row is the one at fault.
  for (auto [settings, message] : SettingRows{
           {{{"fixed_rat", 5s}}, "unknown key 'fixed_rat'; did you mean 'fixed_rate'?"},
           {{{"fixedRate", 5}, {"timeUnit", "SECONDS"}}, "put the unit in the value"},
           {{{"fixed_rate", 5s}, {"cron", "@daily"}}, "fixed_rate and cron are two triggers"},
           {{{"fixed_rate", 5s}, {"fixedRateString", "5s"}}, "fixed_rate is given twice"},
           {{{"fixed_rate", 0}}, "fixed_rate must be positive, not 0s"},
           {{{"fixed_delay", "-5"}}, "fixed_delay must be positive, not -5ms"},
           {{{"fixed_rate", 1.5}}, "must be a duration with a unit"},
           {{{"fixed_rate", "99999999999999999999"}}, "50 years"},
           {{{"initial_delay", -1s}}, "must not be negative"},
           {{{"fixed_rate", 5s}, {"zone", "UTC"}}, "zone applies only to cron"},
           {{{"initial_delay", 5s}, {"dialect", "spring"}}, "dialect applies only to cron"},
           {{{"cron", "@daily"}, {"initial_delay", 1s}}, "use start_at"},
           {{{"cron", "0 0 0 30 2 ?"}}, "there is no such date"},
           {{{"cron", 5}}, "cron must be a string in quotes, not 5"},
           {{{"cron", "-"}, {"zone", "Asia/Shangai"}}, "did you mean 'Asia/Shanghai'?"},
           {{{"cron", "0 0 9 ? * 2"}, {"dialect", "quarz"}}, "did you mean 'quartz'?"},
           {{{"cron", "-"}, {"misfire", "skpi"}},
            "once, skip or all, not 'skpi'; did you mean 'skip'?"},
           {{{"cron", "-"}, {"max_concurrent", 0}}, "at least 1"},
           {{{"cron", "-"}, {"retries", std::int64_t{1} << 40}}, "at most 2147483647"},
           {{{"cron", "-"}, {"run_at_start", "maybe"}}, "true or false"},
           {{{"cron", "-"}, {"name", " "}}, "name must not be empty"},
           {{{"cron", "-"},
             {"start_at", "2031-01-01T00:00:00Z"},
             {"end_at", "2030-01-01T00:00:00Z"}},
            "is before start_at"},
       }) {
    settings.back().where = "shop.hpp:3:7";
    const Error error = check_error([&] { read_job_spec(settings); }, message);
    const auto problems = check_job_settings(settings, now);
    REQUIRE(problems.size() == 1);
    CHECK(problems[0].index == settings.size() - 1);
    CHECK("shop.hpp:3:7: " + problems[0].message == error.what());
  }
  check_error([] { read_job_spec({}); }, "a job needs one of");
}

TEST_CASE("the tool gets every fault, with the part to point at") {
  const auto problems = check_job_settings(
      Settings{{"cron", "0 0 25 * * ?"}, {"retrys", 1}, {"timeout", "${t"}, {"jitter", "${j:5x}"}},
      now);
  REQUIRE(problems.size() == 4);
  CHECK(problems[0].range.value().offset == 4);
  CHECK(problems[1].part == SettingProblem::Part::key);
  CHECK(problems[2].range.value().length == 3);
  CHECK(problems[3].message.ends_with("(in the placeholder's default)"));
  CHECK(!problems[3].range);
  CHECK(!check_job_settings(Settings{{"name", "x"}}, now).at(0).index);
}

TEST_CASE("what a placeholder may yet supply is no fault, and the past only warns") {
  for (const Settings& settings : std::vector<Settings>{
           {{"cron", "${nightly}"}, {"zone", "${zone:}"}},
           {{"cron", "${nightly:-}"}, {"retries", "${a:${b}}"}},
           {{"cron", "0 0 9 ? * 2"}, {"dialect", "${dialect}"}},
           {{"cron", "${c:}"}, {"fixed_rate", "${r:}"}},
       }) {
    CHECK(check_job_settings(settings, now).empty());
  }
  const Settings old{{"cron", "0 0 0 1 1 ? 2005"}, {"end_at", "2006-01-01T00:00:00Z"}};
  const auto problems = check_job_settings(old, now);
  CHECK(problems.size() == 2);
  for (const auto& problem : problems) CHECK(problem.severity == SettingProblem::Severity::warning);
  CHECK_NOTHROW(read_job_spec(old));
}

TEST_CASE("an override changes only what it names") {
  const Settings nightly{{"cron", "0 0 1 ? * 2"}, {"zone", "Asia/Tokyo"}, {"dialect", "spring"}};
  const Settings polling{
      {"fixed_rate", 5s}, {"initial_delay", 1s}, {"retries", 2}, {"timeout", 1s}};
  const Settings off{{"cron", "-"}, {"zone", "Asia/Tokyo"}};
  const auto changed = [](const Settings& base, const Settings& settings) {
    return override_job_spec(read_job_spec(base), settings).trigger.text();
  };
  CHECK(changed(nightly, {{"cron", "@hourly"}}) == R"(cron = "@hourly", zone = "Asia/Tokyo")");
  CHECK(changed(off, {{"cron", "@hourly"}}) == R"(cron = "@hourly", zone = "Asia/Tokyo")");
  CHECK(changed(nightly, {{"zone", "UTC"}}) ==
        R"(cron = "0 0 1 ? * 2", zone = "UTC", dialect = "spring")");
  CHECK(changed(nightly, {{"dialect", "quartz"}}).ends_with(R"("Asia/Tokyo", dialect = "quartz")"));
  CHECK(changed(nightly, {{"fixed_delay", 1s}}) == "fixed_delay = 1s");
  CHECK(changed(polling, {{"fixed_rate", 9s}}) == "fixed_rate = 9s");
  CHECK(changed(polling, {{"initial_delay", 9s}}) == "fixed_rate = 5s, initial_delay = 9s");
  CHECK(override_job_spec(read_job_spec(polling), Settings{{"timeout", ""}, {"jitter", 1s}})
            .options == JobOptions{.retries = 2, .jitter = 1s});
  check_error([&] { changed(polling, {{"zone", "UTC"}}); }, "zone does not apply");
  check_error([&] { changed(nightly, {{"initial_delay", 1s}}); }, "initial_delay does not apply");
}
