#include "cli/command.hpp"

#include <mainspring/cron.hpp>
#include "model/diagnostics.hpp"

#include <boost/json/serialize.hpp>

#include <format>
#include <memory>
#include <print>

namespace mainspring::codegen {
namespace {

constexpr int most_runs = 100'000;

// Draws a caret under what `read` finds wrong in `text`.
template <class Read>
auto read_argument(const std::string& text, Read read) {
  try {
    return read(text);
  } catch (const ParseError& error) {
    std::string caret = underline(text, error.range().offset, error.range().length, "  ", "  ");
    caret.pop_back();
    throw Error(std::format("{}\n{}", error.what(), caret));
  }
}

struct Cron {
  std::vector<std::string> fields;
  std::string zone_name;
  std::string dialect_name = "auto";
  std::string after;
  int count = 5;
  bool json = false;

  [[nodiscard]] int run() const {
    if (fields.size() > 1) {
      throw Error("put the expression in quotes, or the shell splits it and expands each '*'");
    }
    if (count < 0 || count > most_runs) {
      throw Error(std::format("--count must be from 0 to {}", most_runs));
    }
    const Dialect dialect = read_argument(dialect_name, parse_dialect);
    const CronExpression expression = read_argument(
        fields.at(0), [&](std::string_view text) { return CronExpression::parse(text, dialect); });
    const Zone zone = zone_name.empty() ? Zone::local() : read_argument(zone_name, Zone::named);

    std::vector<TimePoint> runs;
    std::optional<TimePoint> time =
        after.empty() ? std::chrono::system_clock::now() : read_argument(after, parse_instant);
    while (std::ssize(runs) < count && (time = expression.next(*time, zone))) runs.push_back(*time);
    json ? print_json(expression, zone, runs) : print_words(expression, zone, runs);
    return 0;
  }

  void print_words(const CronExpression& expression, Zone zone,
                   const std::vector<TimePoint>& runs) const {
    std::println("{} ({})", expression.describe(), zone.name());
    for (const TimePoint time : runs) std::println("  {}", zone.format(time));
    if (std::ssize(runs) == count) return;
    std::println("  {}",
                 expression.impossible() ? "never: that date does not exist" : "no further runs");
  }

  static void print_json(const CronExpression& expression, Zone zone,
                         const std::vector<TimePoint>& runs) {
    boost::json::array next;
    for (const TimePoint time : runs) next.emplace_back(format_instant(time));
    const boost::json::object all{{"expression", expression.text()},
                                  {"description", expression.describe()},
                                  {"zone", zone.name()},
                                  {"next", next}};
    std::println("{}", serialize(all));
  }
};

}  // namespace

Command cron_command() {
  const auto state = std::make_shared<Cron>();
  return {"cron",
          "Explain a cron expression, and list its next runs",
          {{"EXPRESSION", "", "In quotes: '0 0 1 * * ?'", &state->fields, true},
           {"--zone", "ZONE", "Such as Asia/Shanghai; by default the machine's", &state->zone_name},
           {"--dialect", "DIALECT", "auto, crontab, spring or quartz", &state->dialect_name},
           {"--after", "INSTANT", "Such as 2027-03-14T07:00:00Z; by default now", &state->after},
           {"--count", "N", "How many runs to list; by default 5", &state->count},
           {"--json", "", "Print JSON", &state->json}},
          [state] { return state->run(); }};
}

}  // namespace mainspring::codegen
