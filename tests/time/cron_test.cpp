#include <mainspring/cron.hpp>

#include "support/errors.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <thread>
#include <vector>

using namespace mainspring;
using namespace std::chrono_literals;

namespace {

std::string five_firings(const std::string& text, Dialect dialect, Zone zone, TimePoint after) {
  try {
    const auto expression = CronExpression::parse(text, dialect);
    std::string firings;
    for (int i = 0; i < 5; ++i) {
      const auto next = expression.next(after, zone);
      firings += (i == 0 ? "" : ",") + (next ? format_instant(*next) : "never");
      if (!next) break;
      after = *next;
    }
    return firings;
  } catch (const ParseError& error) {
    CHECK(error.range().offset + error.range().length <= text.size());
    return "invalid";
  }
}

std::string next_in(const char* text, const char* zone, const char* after) {
  const auto next = CronExpression::parse(text).next(parse_instant(after), Zone::named(zone));
  return next ? Zone::named(zone).format(*next) : "never";
}

}  // namespace

static_assert(sizeof(CronExpression) <= 16);

TEST_CASE("every row of the cron cases") {
  for (const auto& [name, count] :
       {std::pair{"auto", 34}, {"dst", 242}, {"quartz", 1800}, {"spring", 1800}}) {
    std::ifstream file(std::string("data/") + name + ".tsv");
    std::string line;
    std::getline(file, line);
    int rows = 0;
    for (; std::getline(file, line); ++rows) {
      std::istringstream cells(line);
      std::string dialect, text, zone, after, wanted;
      for (auto* cell : {&dialect, &text, &zone, &after, &wanted}) std::getline(cells, *cell, '\t');
      for (std::size_t at; (at = text.find("\\t")) != std::string::npos;) text.replace(at, 2, "\t");
      CAPTURE(line);
      CHECK(five_firings(text, parse_dialect(dialect), Zone::named(zone), parse_instant(after)) ==
            wanted);
    }
    CHECK(rows == count);
  }
}

TEST_CASE("the next firing") {
  struct Row {
    const char *text, *zone, *after, *wanted;
  };
  for (const Row& row : std::vector<Row>{
           {"* * * * * *", "UTC", "2027-01-01T00:00:00.999Z", "2027-01-01T00:00:01+00:00"},
           {"* * * * * *", "UTC", "1969-12-31T23:59:58.5Z", "1969-12-31T23:59:59+00:00"},
           {"0 0 0 29 2 ?", "UTC", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00+00:00"},
           {"0 0 9 * * * 2030", "UTC", "2027-01-01T00:00:00Z", "2030-01-01T09:00:00+00:00"},
           {"0 9 * april monday", "UTC", "2027-01-01T00:00:00Z", "2027-04-05T09:00:00+00:00"},
           {"0 0 */2 * 1", "UTC", "2027-01-01T00:00:00Z", "2027-01-11T00:00:00+00:00"},
           {"0 0 1 * * ?", "GMT+8", "2027-01-01T00:00:00Z", "2027-01-02T01:00:00+08:00"},
           {"0 30 2 ? 3 SUN#2", "America/New_York", "2261-01-01T00:00:00Z",
            "2261-03-10T03:00:00-04:00"},
           // The last matching local time of all is repeated.
           {"0 30 * 18 2 ? 2017", "America/Sao_Paulo", "2017-02-19T01:45:00Z",
            "2017-02-18T23:30:00-03:00"},
       }) {
    CAPTURE(std::string(row.text));
    CHECK(next_in(row.text, row.zone, row.after) == row.wanted);
  }
}

TEST_CASE("the search is safe at both ends of time") {
  for (const char* name : {"UTC", "Pacific/Kiritimati", "America/Adak"}) {
    const Zone zone = Zone::named(name);
    for (const char* text : {"* * * * * *", "0 0 0 * * *", "0 0 * L 12 ?", "0 0 0 29 2 ?"}) {
      const auto expression = CronExpression::parse(text);
      CHECK(!expression.next(TimePoint::max(), zone));
      CHECK(expression.next(TimePoint::min(), zone).value() < TimePoint::min() + 4 * 365 * 24h);
    }
    const TimePoint last = std::chrono::floor<std::chrono::seconds>(TimePoint::max());
    CHECK(CronExpression::parse("* * * * * *").next(last - 1ns, zone) == last);
  }
}

TEST_CASE("an impossible date is told from years that have passed") {
  CHECK(CronExpression::parse("0 0 0 30 2 ?").impossible());
  CHECK(CronExpression::parse("0 0 0 29 2 ? 2027").impossible());
  CHECK(CronExpression::parse("0 0 0 1 * MON#2").impossible());
  CHECK(!CronExpression::parse("0 0 0 29 2 ? 2004").impossible());
  CHECK(!CronExpression::parse("0 0 30 2 1").impossible());
}

TEST_CASE("an error points at the item and names the fix") {
  struct Row {
    std::string text, part, message;
    Dialect dialect = Dialect::automatic;
  };
  for (const Row& row : std::vector<Row>{
           {"0 0 1,25 * * ?", "25", "hour must be from 0 to 23, not '25'"},
           {"0 0 9 ? * 2", "2",
            "Spring runs it on Tuesday, but Quartz on Monday; use weekday names"},
           {"0 0 12 5C * ?", "5C", "'calendar'"},
           {"0 0 12 ? * Wensday", "Wensday", "did you mean 'Wednesday'?"},
           {"0 0 22-2 * * *", "22-2", "write '22-23,0-2'"},
           {"0 0 22-2 ? 13 *", "13", "month must be from 1 to 12 or JAN to DEC"},
           {"0 */0 * * * *", "0", "a step must be from 1"},
           {"0 0 1, 2 * * *", "1,", "no space after a comma"},
           {"0 ? * * * *", "?", "only in the two day fields"},
           {"0 0 0 ? * FRI#6", "6", "from 1 to 5"},
           {"0 0 0 * * ? 2031-2030", "2031-2030", "run backwards"},
           {"0 0 0 * * ? 2030 x", "x", "it has 8 fields"},
           {" * * * ", "* * *", "it has 3 fields, but needs 5"},
           {"0 9\xC2\xA0* * *", "\xC2\xA0", "not ASCII"},
           {"@dialy", "@dialy", "did you mean '@daily'?"},
           {"@every 5s", "@every", "fixed_rate"},
           {"0 0 9 * * MON", "MON", "exactly one", Dialect::quartz},
           {"0 9 * * *", "0 9 * * *", "needs 6", Dialect::spring},
           {"0 0 9 * * ?", "?", "needs 5", Dialect::crontab},
           {std::string(5000, '1'), std::string(5000, '1'), "longer than 4096 bytes"},
       }) {
    const auto range =
        check_error<ParseError>([&] { CronExpression::parse(row.text, row.dialect); }, row.message)
            .range();
    CHECK(row.text.substr(range.offset, range.length) == row.part);
  }
}

TEST_CASE("an expression is put into words") {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"* * * * * *", "every second"},
           {"0/2 * * * * ?", "every 2 seconds"},
           {"* * * * *", "every minute"},
           {"30 * * * * *", "at second 30 of every minute"},
           {"*/7 * * * *", "at minutes 0, 7, 14, ..., 56 of every hour"},
           {"*/90 * * * *", "every hour"},
           {"5 * * * *", "at minute 5 of every hour"},
           {"0 */2 * * *", "every 2 hours"},
           {"30 9-17 * * *", "every hour from 09:30 to 17:30"},
           {"*/10 5 * * * *", "every 10 seconds during minute 5 of every hour"},
           {"* * 9-11,14 * * *",
            "every second from 09:00:00 to 11:59:59 and from 14:00:00 to 14:59:59"},
           {"0 0 1 * * ?", "at 01:00 every day"},
           {"15 0 9,17 * * SAT,SUN", "at 09:00:15 and 17:00:15 on Saturday and Sunday"},
           {"0 */15 9-17 ? * MON-FRI", "every 15 minutes from 09:00 to 17:45 on Monday to Friday"},
           {"0 15 10 L * ?", "at 10:15 on the last day of the month"},
           {"0 0 0 L-2,15W * ?",
            "at 00:00 on the weekday nearest the 15th and the 3rd-to-last day of the month"},
           {"0 0 12 ? * FRI#3", "at 12:00 on the third Friday of the month"},
           {"0 0 0 29 2 ?", "at 00:00 on the 29th of February"},
           {"0 0 0 * 6-8 ?", "at 00:00 every day in June to August"},
           {"0 0 0 13 * FRI", "at 00:00 on the 13th of the month if it falls on Friday"},
           {"30 4 1,15 * 5", "at 04:30 on the 1st and 15th of the month and on Friday"},
           {"0 15 10 ? * 6L 2002-2005",
            "at 10:15 on the last Friday of the month, in 2002 to 2005"},
           {"0 0 0 1 1 ? 2028/4", "at 00:00 on the 1st of January, every 4 years from 2028"},
       }) {
    CHECK(CronExpression::parse(text).describe() == words);
  }
}

TEST_CASE("equal texts share one parsed form, also between threads") {
  const auto first = CronExpression::parse("0 0 9 ? * 2", Dialect::spring);
  CHECK(&first.text() == &CronExpression::parse("0 0 9 ? * 2", Dialect::spring).text());
  CHECK(first != CronExpression::parse("0 0 9 ? * 2", Dialect::quartz));
  CHECK(first.dialect() == Dialect::spring);

  const auto churn = [] {
    int shared = 0;
    for (int i = 0; i < 500; ++i) {
      const auto held = CronExpression::parse("1 2 * * *");
      shared += held == CronExpression::parse("1 2 * * *") ? 1 : 0;
    }
    CHECK(shared == 500);
  };
  const std::jthread other(churn);
  churn();
}

TEST_CASE("dialects have names") {
  CHECK(parse_dialect(" Quartz ") == Dialect::quartz);
  CHECK(parse_dialect(std::string(to_string(Dialect::automatic))) == Dialect::automatic);
  check_error<ParseError>([] { parse_dialect("quarz"); }, "did you mean 'quartz'?");
}
