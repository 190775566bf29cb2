#include <mainspring/calendar.hpp>
#include <mainspring/job_options.hpp>
#include <mainspring/trigger.hpp>

#include "support/environment.hpp"
#include "support/errors.hpp"

#include <unistd.h>

#include <fstream>
#include <vector>

using namespace mainspring;
using namespace std::chrono;

namespace {

template <class T>
using Rows = std::vector<std::pair<std::string, T>>;

const TimePoint noon = sys_days(2027y / January / 15) + 12h;

std::string next_included(const Calendar& calendar, const char* from) {
  const TimePoint time = parse_instant(from);
  const auto next = calendar.next_included(time);
  CHECK(calendar.excludes(time) == (next != time));
  return next ? calendar.zone().format(*next) : "never";
}

}  // namespace

static_assert(std::is_trivially_copyable_v<Zone> && sizeof(Zone) == sizeof(void*));

TEST_CASE("durations are read as people write them") {
  for (const auto& [text, value] : Rows<Duration>{{"90s", 90s},
                                                  {" 1h 30 min ", 90min},
                                                  {"5m", 5min},
                                                  {"1.5H", 90min},
                                                  {"2 days", 48h},
                                                  {"500ms", 500ms},
                                                  {"3\xC2\xB5s", 3us},
                                                  {"7ns", 7ns},
                                                  {"10 secs", 10s},
                                                  {"-2s", -2s},
                                                  {"PT5S", 5s},
                                                  {"p1dt2h3m0,5s", 26h + 3min + 500ms},
                                                  {"P2W", 14 * 24h},
                                                  {"0s", 0s}}) {
    CHECK(parse_duration(text) == value);
  }
  for (const auto& [text, message] :
       Rows<std::string>{{"", "write a number and a unit"},
                         {"5", "'5' needs a unit"},
                         {"1h30", "'30' needs a unit"},
                         {"1,500ms", "needs a unit"},
                         {"5 months", "the unit 'months' is unknown"},
                         {"1s1h", "smaller than the one before"},
                         {"0.5ns", "finer than a nanosecond"},
                         {"P1M", "'PT5M' for minutes"},
                         {"P5S", "after it"},
                         {"PT", "write a number"},
                         {"99999999999999999999999d", "longer than 50 years"}}) {
    check_error<ParseError>([&] { parse_duration(text); }, message);
  }
}

TEST_CASE("a formatted duration is short and reads back") {
  for (const auto& [text, value] : Rows<Duration>{{"0s", 0s},
                                                  {"90s", 90s},
                                                  {"2h", 2h},
                                                  {"1d", 24h},
                                                  {"1.5s", 1500ms},
                                                  {"250ms", 250ms},
                                                  {"-5min", -5min},
                                                  {"1d1s", 24h + 1s},
                                                  {"2.000000001s", 2s + 1ns}}) {
    CHECK(format_duration(value) == text);
    CHECK(parse_duration(text) == value);
  }
  CHECK(parse_duration(format_duration(max_duration)) == max_duration);
  CHECK(format_duration(Duration::min()) == "-106751d23h47min16.854775808s");
}

TEST_CASE("instants") {
  for (const char* text : {"2027-01-15T12:00:00Z", " 2027-01-15 20:00:00+08:00\r\n",
                           "2027-01-15t12:00z", "2027-01-15T07:00:00.000-05:00"}) {
    CHECK(parse_instant(text) == noon);
  }
  CHECK(format_instant(noon) == "2027-01-15T12:00:00Z");
  CHECK(format_instant(noon + 250ms) == "2027-01-15T12:00:00.25Z");
  CHECK(parse_instant(format_instant(noon + 1ns)) == noon + 1ns);
  for (const char* text : {"", "2027-01-15", "2027-01-15T12:00:00", "2027-02-30T00:00:00Z",
                           "27-01-15T12:00:00Z", "2027-01-15T12:00:00Z or so"}) {
    check_error<ParseError>([&] { parse_instant(text); }, "is not an instant");
  }
  check_error<ParseError>([] { parse_instant("9999-12-31T00:00:00Z"); }, "out of range");
}

TEST_CASE("zones are found by name or offset") {
  for (const auto& [text, name] : Rows<std::string>{{" asia/SHANGHAI ", "Asia/Shanghai"},
                                                    {"utc", "UTC"},
                                                    {"Z", "UTC"},
                                                    {"GMT+8", "+08:00"},
                                                    {"UTC-03:30", "-03:30"},
                                                    {"+0545", "+05:45"},
                                                    {"-00:00", "UTC"}}) {
    CHECK(Zone::named(text).name() == name);
    CHECK(Zone::named(text) == Zone::named(name));
  }
  CHECK(Zone::named("GMT+8").format(noon) == "2027-01-15T20:00:00+08:00");
  CHECK(Zone::named("Etc/GMT+8").format(noon) == "2027-01-15T04:00:00-08:00");
  for (const auto& [text, message] :
       Rows<std::string>{{"Asia/Shangai", "did you mean 'Asia/Shanghai'?"},
                         {"new york", "did you mean 'America/New_York'?"},
                         {"CST", "use a name such as"},
                         {"GMT+19", "an offset such as"},
                         {"", "unknown time zone"},
                         {"Asia", "unknown time zone"},
                         {"/usr/share/zoneinfo/UTC", "unknown time zone"},
                         {"Asia/../UTC", "unknown time zone"}}) {
    check_error<ParseError>([&] { Zone::named(text); }, message);
  }
}

TEST_CASE("the local zone follows TZ, and a bad one is an error") {
  const std::string copy = "/tmp/mainspring-zone-" + std::to_string(getpid());
  const char* folder = std::getenv("TZDIR");
  const std::string database = folder != nullptr ? folder : "/usr/share/zoneinfo";
  std::ofstream(copy) << std::ifstream(database + "/Asia/Tokyo").rdbuf();
  for (const auto& [value, name] :
       Rows<std::string>{{"Europe/Berlin", "Europe/Berlin"},
                         {":/usr/share/zoneinfo/Asia/Taipei", "Asia/Taipei"},
                         {copy, "Asia/Tokyo"},
                         {"", "UTC"},
                         {"UTC0", "UTC"},
                         {"CST-8", "+08:00"},
                         {"GMT+8", "-08:00"},
                         {"<+0330>-3:30", "+03:30"}}) {
    const ScopedVariable zone("TZ", value);
    CHECK(Zone::local().name() == name);
  }
  unlink(copy.c_str());
  for (const char* value : {"Europe/Berlim", "/no/such/zone"}) {
    const ScopedVariable zone("TZ", value);
    check_error<ParseError>([] { Zone::local(); }, "TZ names");
    CHECK(cron("-").describe() == "never");
  }
}

TEST_CASE("a calendar skips to the first time that it does not exclude") {
  Calendar office(Zone::named("America/New_York"));
  office.exclude_weekday(Saturday).exclude_weekday(Sunday).exclude_hours(17h, 9h);
  office.exclude_yearly(January / 1).exclude_date(2027y / July / 5);
  office.exclude_dates(2027y / December / 24, 2027y / December / 28)
      .exclude_dates(2027y / December / 27, 2027y / December / 31);
  for (const auto& [from, wanted] :
       Rows<std::string>{{"2027-01-15T16:59:59.5-05:00", "2027-01-15T16:59:59.5-05:00"},
                         {"2027-01-14T17:00:00-05:00", "2027-01-15T09:00:00-05:00"},
                         {"2027-03-12T18:00:00-05:00", "2027-03-15T09:00:00-04:00"},
                         {"2027-07-02T23:00:00-04:00", "2027-07-06T09:00:00-04:00"},
                         {"2027-12-24T10:00:00-05:00", "2028-01-03T09:00:00-05:00"},
                         {"2030-01-01T10:00:00-05:00", "2030-01-02T09:00:00-05:00"}}) {
    CHECK(next_included(office, from.c_str()) == wanted);
  }

  const auto night = Calendar(office.zone()).exclude_hours(90min, 150min);
  CHECK(next_included(night, "2027-03-14T01:45:00-05:00") == "2027-03-14T03:00:00-04:00");
  CHECK(next_included(night, "2027-11-07T01:45:00-04:00") == "2027-11-07T01:00:00-05:00");

  const auto closed = Calendar(Zone::utc()).exclude_hours(6h, 18h).exclude_hours(18h, 6h);
  CHECK(next_included(closed, "2027-01-15T00:00:00Z") == "never");
  const auto ended = Calendar(office.zone()).exclude_dates(2027y / 1 / 1, 9999y / 1 / 1);
  CHECK(next_included(ended, "2027-01-15T00:00:00Z") == "never");

  check_error([&] { office.exclude_date(2027y / February / 29); }, "2027-02-29 does not exist");
  check_error([&] { office.exclude_dates(2027y / 2 / 2, 2027y / 2 / 1); }, "before the first");
  check_error([&] { office.exclude_yearly(April / 31); }, "no year has");
  check_error([&] { office.exclude_hours(9h, 9h); }, "same time");
  check_error([&] { office.exclude_hours(9h, 25h); }, "between 00:00 and 24:00");
}

TEST_CASE("a trigger has a text, a description and a next slot") {
  struct Row {
    Trigger trigger;
    std::string text, words;
    std::optional<TimePoint> first, second;
  };
  const RunTimes last_run{.scheduled = noon + 1h, .started = noon + 1s, .finished = noon + 3s};
  for (const Row& row : std::vector<Row>{
           {cron(" - "), R"(cron = "-")", "never", {}, {}},
           {once(90s), "initial_delay = 90s", "once, after 1 minute 30 seconds", noon + 90s, {}},
           {fixed_rate(5s), "fixed_rate = 5s", "every 5 seconds", noon, noon + 1h + 5s},
           {fixed_rate(24h, 1s), R"(fixed_rate = "1d", initial_delay = 1s)",
            "every day, starting after 1 second", noon + 1s, noon + 25h},
           {fixed_delay(2s), "fixed_delay = 2s", "2 seconds after each run ends", noon, noon + 5s},
           {cron("0 0 * * * ?", "utc", Dialect::quartz),
            R"(cron = "0 0 * * * ?", zone = "UTC", dialect = "quartz")", "every hour (UTC)",
            noon + 1h, noon + 2h},
           {[](const TriggerContext& c) { return c.now + (c.last ? 2s : 1s); }, "custom",
            "when its custom trigger says", noon + 1s, noon + 2s},
       }) {
    CHECK(row.trigger.text() == row.text);
    CHECK(row.trigger.describe() == row.words);
    CHECK(row.trigger.next({noon}) == row.first);
    CHECK(row.trigger.next({noon, last_run}) == row.second);
  }
  CHECK(!once(1s).next({TimePoint::max()}));
}

TEST_CASE("triggers and options out of range are refused") {
  check_error([] { fixed_rate(0s); }, "fixed_rate must be positive, not 0s");
  check_error([] { fixed_delay(1s, -1s); }, "initial_delay must not be negative");
  check_error([] { once(max_duration + 1ns); }, "at most 50 years");
  check_error([] { return Trigger(Trigger::Function()); }, "needs a function");
  CHECK_NOTHROW(validate(JobOptions{}));
  for (const auto& [message, options] :
       Rows<JobOptions>{{"max_concurrent", {.max_concurrent = 0}},
                        {"timeout", {.timeout = 0s}},
                        {"retries", {.retries = -1}},
                        {"backoff", {.backoff = -1s}},
                        {"jitter", {.jitter = -1s}},
                        {"is before start_at", {.start_at = noon, .end_at = noon - 1s}}}) {
    check_error([&] { validate(options); }, message);
  }
}
