#include <mainspring/cron.hpp>

#include "fuzz.hpp"

#include <array>
#include <numeric>

using namespace mainspring;
using namespace std::chrono_literals;

namespace {

void check_firings(const CronExpression& expression, TimePoint after, Zone zone) {
  for (int i = 0; i < 3; ++i) {
    const auto next = expression.next(after, zone);
    if (!next) return;
    require(*next > after, "a firing is later than the time asked about");
    require(next->time_since_epoch() % 1s == 0s, "a firing is on a whole second");
    require(!expression.impossible(), "an impossible date never fires");
    for (const TimePoint between :
         {*next - 1ns, TimePoint(std::midpoint(after.time_since_epoch().count(),
                                               next->time_since_epoch().count()) *
                                 1ns)}) {
      require(expression.next(between, zone) == next, "the search passes over no firing");
    }
    after = *next;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::array zones{Zone::utc(), Zone::named("America/New_York"),
                                Zone::named("Australia/Lord_Howe"), Zone::named("Pacific/Apia")};
  static const std::array times{
      TimePoint::min(), TimePoint::max() - 48h, parse_instant("2011-12-30T09:59:58Z"),
      parse_instant("2027-03-14T06:59:58Z"), parse_instant("2027-11-07T05:59:58Z")};
  const std::string_view text = as_text(data, size);
  std::optional<std::string> automatic;
  bool dialect_agrees = false, dialect_accepts = false;
  for (const Dialect dialect :
       {Dialect::automatic, Dialect::crontab, Dialect::spring, Dialect::quartz}) {
    const auto expression =
        try_parse(text, [&](auto t) { return CronExpression::parse(t, dialect); });
    if (!expression) continue;
    require(expression->text() == text, "an expression keeps its text");
    const std::string words = expression->describe();
    require(!words.empty(), "an expression can be described");
    if (dialect == Dialect::automatic) {
      automatic = words;
    } else {
      dialect_accepts = dialect_accepts || dialect != Dialect::spring;
      dialect_agrees = dialect_agrees || words == automatic;
    }
    for (const TimePoint time : times) {
      for (const Zone zone : zones) check_firings(*expression, time, zone);
    }
  }
  // Spring's reading of seven fields is the one that may differ.
  require(!automatic || !dialect_accepts || dialect_agrees,
          "the automatic reading is some dialect's");
  return 0;
}
