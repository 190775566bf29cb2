#include "config/job_spec.hpp"

#include "base/text.hpp"
#include "config/placeholders.hpp"
#include "time/duration.hpp"

#include <format>

namespace mainspring::detail {
namespace {

using Part = SettingProblem::Part;
using Severity = SettingProblem::Severity;

// In the order of `key_names`. Those before `name` make up the trigger.
enum class Key {
  cron,
  fixed_rate,
  fixed_delay,
  initial_delay,
  zone,
  dialect,
  name,
  executor,
  max_concurrent,
  misfire,
  timeout,
  retries,
  backoff,
  jitter,
  calendar,
  start_at,
  end_at,
  run_at_start,
  scope,
};

constexpr std::array<std::string_view, 19> key_names{
    "cron",     "fixed_rate",     "fixed_delay", "initial_delay", "zone",    "dialect", "name",
    "executor", "max_concurrent", "misfire",     "timeout",       "retries", "backoff", "jitter",
    "calendar", "start_at",       "end_at",      "run_at_start",  "scope"};

constexpr std::array<std::string_view, 3> misfire_names{"once", "skip", "all"};
constexpr std::array<std::string_view, 2> scope_names{"cluster", "node"};

std::string_view name_of(Key key) { return key_names[static_cast<std::size_t>(key)]; }

std::optional<Key> find_key(std::string_view spelling) {
  const std::string name = snake_case(spelling);
  // Java needs a second key for a string; here one key takes both.
  for (const Key key : {Key::fixed_rate, Key::fixed_delay, Key::initial_delay}) {
    if (name == std::format("{}_string", name_of(key))) return key;
  }
  if (name == "scheduler") return Key::executor;
  const auto found = std::ranges::find(key_names, name);
  if (found == key_names.end()) return std::nullopt;
  return static_cast<Key>(found - key_names.begin());
}

std::string unknown_key(std::string_view spelling) {
  const std::string name = snake_case(spelling);
  if (name.empty())
    return R"(an argument needs a key, as in cron = "0 0 1 * * ?" or fixed_rate = 5s)";
  const std::string message = "unknown key " + quote(spelling);
  if (name == "time_unit") return message + "; put the unit in the value, as in fixed_rate = 5s";
  return message + suggest_or_list(name, key_names);
}

// As in Spring, an empty string stands for the default, so that `${key:}` works.
bool is_blank(const Setting& setting) {
  const auto* text = std::get_if<std::string>(&setting.value);
  return text != nullptr && trim(*text).empty();
}

std::string as_name(const Setting& setting) { return std::string(trim(as_string(setting))); }
TimePoint as_instant(const Setting& setting) { return parse_instant(as_string(setting)); }
Misfire as_misfire(const Setting& s) { return static_cast<Misfire>(as_choice(s, misfire_names)); }
Scope as_scope(const Setting& s) { return static_cast<Scope>(as_choice(s, scope_names)); }

// Reads settings over a base, and notes each fault rather than stopping at the first.
class SpecReader {
 public:
  /// With `build_time`, placeholders are still unfilled.
  SpecReader(JobSpec base, std::span<const Setting> settings,
             std::optional<TimePoint> build_time = {})
      : settings_(settings), build_time_(build_time), spec_(std::move(base)) {
    if (const auto* old = std::get_if<Trigger::Cron>(&spec_.trigger.rule())) spec_.zone = old->zone;
    for (std::size_t index = 0; index < settings.size(); ++index) read(index);
    read_cron();
    check_one_trigger();
    if (!entry(Key::start_at).unsure && !entry(Key::end_at).unsure) {
      guard(entry(Key::end_at).index ? Key::end_at : Key::start_at,
            [&] { validate(spec_.options); });
    }
    if (build_time_) warn_of_the_past(*build_time_);
  }

  /// For settings that stand alone.
  void require_trigger() {
    if (main_key_ || given(Key::initial_delay)) {
      if (!main_key_) refuse_cron_keys(Key::initial_delay);
    } else if (!has_unknown_key_ && !trigger_may_be_filled_in_) {
      problems_.push_back({Severity::error,
                           {},
                           Part::value,
                           {},
                           "a job needs one of cron, fixed_rate, fixed_delay or initial_delay"});
    }
  }

  void throw_first_problem() const {
    if (problems_.empty()) return;
    const SettingProblem& first = problems_.front();
    const std::size_t index = first.index.value_or(0);
    fail_at(index < settings_.size() ? settings_[index].where : "", first.message);
  }

  JobSpec finish() {
    throw_first_problem();
    if (main_key_) {
      guard(*main_key_, [&] { spec_.trigger = new_trigger(); });
    } else {
      adjust_trigger();
    }
    throw_first_problem();
    return std::move(spec_);
  }

  std::vector<SettingProblem> take_problems() {
    std::ranges::sort(problems_, {}, [](const auto& p) { return std::pair(p.index, p.part); });
    return std::move(problems_);
  }

 private:
  struct Entry {
    std::optional<std::size_t> index;
    bool blank = false;
    /// It has a placeholder, so its value may yet be another.
    bool unsure = false;
    bool read = false;
  };

  Entry& entry(Key key) { return entries_[static_cast<std::size_t>(key)]; }
  bool given(Key key) { return entry(key).index && !entry(key).blank; }

  void refuse_key(std::optional<std::size_t> index, std::string message) {
    problems_.push_back({Severity::error, index, Part::key, {}, std::move(message)});
  }

  // Notes what `action` throws as a fault in the value of `key`.
  template <class Action>
  void guard(Key key, Action action) {
    try {
      action();
    } catch (const Error& error) {
      SettingProblem problem{Severity::error, entry(key).index, Part::value, {}, error.what()};
      if (entry(key).unsure) {
        problem.message += " (in the placeholder's default)";
      } else if (const auto* parse_error = dynamic_cast<const ParseError*>(&error)) {
        problem.range = parse_error->range();
      }
      problems_.push_back(std::move(problem));
    }
  }

  void read(std::size_t index) {
    Setting setting = settings_[index];
    const auto key = find_key(setting.key);
    has_unknown_key_ = has_unknown_key_ || !key;
    if (!key) return refuse_key(index, unknown_key(setting.key));
    Entry& state = entry(*key);
    if (state.index) return refuse_key(index, std::format("{} is given twice", name_of(*key)));
    state.index = index;
    guard(*key, [&] {
      const auto* text = std::get_if<std::string>(&setting.value);
      if (build_time_ && text != nullptr && has_placeholder(*text)) {
        const auto fallback = fill_defaults(*text);
        state.unsure = true;
        if (!fallback) return;
        setting.value = *fallback;
      }
      state.blank = is_blank(setting);
      if (state.blank && state.unsure && *key <= Key::initial_delay)
        trigger_may_be_filled_in_ = true;
      if (!state.blank || *key >= Key::name) read_value(*key, setting);
      state.read = !state.blank;
    });
  }

  template <class T, class Convert>
  void read_option(T JobOptions::* member, const Setting& setting, Convert convert) {
    JobOptions alone;
    if (!is_blank(setting)) alone.*member = convert(setting);
    validate(alone);
    spec_.options.*member = alone.*member;
  }

  void read_value(Key key, const Setting& setting) {
    switch (key) {
      case Key::cron:
        cron_text_ = as_string(setting);
        return;
      case Key::fixed_rate:
      case Key::fixed_delay:
        return require_positive(setting.key, period_ = as_duration(setting));
      case Key::initial_delay:
        return require_not_negative(setting.key, initial_delay_ = as_duration(setting));
      case Key::zone:
        spec_.zone = Zone::named(as_string(setting));
        return;
      case Key::dialect:
        dialect_ = parse_dialect(as_string(setting));
        return;
      case Key::name:
        spec_.name = as_name(setting);
        if (spec_.name->empty() && !entry(key).unsure) throw Error("name must not be empty");
        return;
      case Key::executor:
        return read_option(&JobOptions::executor, setting, as_name);
      case Key::max_concurrent:
        return read_option(&JobOptions::max_concurrent, setting, as_count);
      case Key::misfire:
        return read_option(&JobOptions::misfire, setting, as_misfire);
      case Key::timeout:
        return read_option(&JobOptions::timeout, setting, as_duration);
      case Key::retries:
        return read_option(&JobOptions::retries, setting, as_count);
      case Key::backoff:
        return read_option(&JobOptions::backoff, setting, as_duration);
      case Key::jitter:
        return read_option(&JobOptions::jitter, setting, as_duration);
      case Key::calendar:
        return read_option(&JobOptions::calendar, setting, as_name);
      case Key::start_at:
        return read_option(&JobOptions::start_at, setting, as_instant);
      case Key::end_at:
        return read_option(&JobOptions::end_at, setting, as_instant);
      case Key::run_at_start:
        return read_option(&JobOptions::run_at_start, setting, as_bool);
      case Key::scope:
        return read_option(&JobOptions::scope, setting, as_scope);
    }
  }

  void read_cron() {
    if (!entry(Key::cron).read || trim(cron_text_) == "-") return;
    // Without its dialect the text cannot be judged.
    if (given(Key::dialect) && !entry(Key::dialect).read) return;
    guard(Key::cron, [&] {
      const auto expression = CronExpression::parse(cron_text_, dialect_);
      if (expression.impossible()) {
        throw Error(std::format("cron {} never fires: it means {}, and there is no such date",
                                quote(cron_text_), expression.describe()));
      }
      expression_ = expression;
    });
  }

  void check_one_trigger() {
    std::vector<Key> keys;
    for (const Key key : {Key::cron, Key::fixed_rate, Key::fixed_delay}) {
      if (given(key)) keys.push_back(key);
    }
    if (keys.empty()) return;
    std::ranges::sort(keys, {}, [&](Key key) { return entry(key).index; });
    main_key_ = keys.front();
    for (const Key extra : std::span(keys).subspan(1)) {
      refuse_key(entry(extra).index,
                 std::format("{} and {} are two triggers; keep one, or declare a second job",
                             name_of(*main_key_), name_of(extra)));
    }
    if (!given(Key::cron)) {
      refuse_cron_keys(*main_key_);
    } else if (keys.size() == 1 && given(Key::initial_delay)) {
      refuse_key(entry(Key::initial_delay).index,
                 "initial_delay does not apply to cron; use start_at to put off the first run");
    }
  }

  void refuse_cron_keys(Key trigger) {
    // A cron that is blank here may be filled in elsewhere.
    if (entry(Key::cron).index || has_unknown_key_) return;
    for (const Key key : {Key::zone, Key::dialect}) {
      if (!given(key)) continue;
      refuse_key(entry(key).index, std::format("{} applies only to cron, not to {}; remove it",
                                               name_of(key), name_of(trigger)));
    }
  }

  void warn_of_the_past(TimePoint now) {
    const auto warn = [&](Key key, std::string message) {
      if (entry(key).unsure) return;
      problems_.push_back(
          {Severity::warning, entry(key).index, Part::value, {}, std::move(message)});
    };
    if (expression_ && !expression_->next(now, spec_.zone.value_or(Zone::utc()))) {
      warn(Key::cron, "cron " + quote(cron_text_) + " will not fire again: its years have passed");
    }
    if (spec_.options.end_at && *spec_.options.end_at < now) {
      warn(Key::end_at, "end_at has passed, so the job will not fire again");
    }
  }

  [[nodiscard]] Trigger new_trigger() const {
    if (main_key_ == Key::fixed_rate) return fixed_rate(period_, initial_delay_);
    if (main_key_ == Key::fixed_delay) return fixed_delay(period_, initial_delay_);
    if (!expression_) return {};
    return Trigger(Trigger::Cron{*expression_, spec_.zone ? *spec_.zone : Zone::local()});
  }

  void adjust_trigger() {
    const Trigger::Rule old = spec_.trigger.rule();
    const auto* old_cron = std::get_if<Trigger::Cron>(&old);
    const auto refuse = [&](Key key) {
      if (!given(key)) return;
      refuse_key(entry(key).index, std::format("{} does not apply to this job's trigger, {}",
                                               name_of(key), Trigger(old).text()));
    };
    if (old_cron != nullptr) {
      refuse(Key::initial_delay);
      guard(Key::dialect, [&] {
        const CronExpression& kept = old_cron->expression;
        const Dialect dialect = given(Key::dialect) ? dialect_ : kept.dialect();
        spec_.trigger =
            Trigger(Trigger::Cron{CronExpression::parse(kept.text(), dialect), *spec_.zone});
      });
      return;
    }
    if (!std::holds_alternative<Trigger::Never>(old)) {
      refuse(Key::zone);
      refuse(Key::dialect);
    }
    if (!given(Key::initial_delay)) return;
    if (const auto* rate = std::get_if<Trigger::FixedRate>(&old)) {
      spec_.trigger = fixed_rate(rate->period, initial_delay_);
    } else if (const auto* delay = std::get_if<Trigger::FixedDelay>(&old)) {
      spec_.trigger = fixed_delay(delay->delay, initial_delay_);
    } else if (std::holds_alternative<Trigger::Custom>(old)) {
      refuse(Key::initial_delay);
    } else {
      spec_.trigger = once(initial_delay_);
    }
  }

  std::span<const Setting> settings_;
  std::optional<TimePoint> build_time_;
  JobSpec spec_;
  std::array<Entry, key_names.size()> entries_{};
  std::vector<SettingProblem> problems_;
  bool has_unknown_key_ = false;
  bool trigger_may_be_filled_in_ = false;

  std::optional<Key> main_key_;
  std::string cron_text_;
  Dialect dialect_ = Dialect::automatic;
  std::optional<CronExpression> expression_;
  Duration period_{}, initial_delay_{};
};

}  // namespace

JobSpec read_job_spec(std::span<const Setting> settings) {
  SpecReader reader({}, settings);
  reader.require_trigger();
  return reader.finish();
}

JobSpec override_job_spec(JobSpec base, std::span<const Setting> settings) {
  return SpecReader(std::move(base), settings).finish();
}

void check_job_overrides(std::span<const Setting> settings) {
  SpecReader({}, settings).throw_first_problem();
}

std::vector<SettingProblem> check_job_settings(std::span<const Setting> settings, TimePoint now) {
  SpecReader reader({}, settings, now);
  reader.require_trigger();
  return reader.take_problems();
}

std::span<const std::string_view> job_keys() { return key_names; }

std::optional<std::string_view> job_key(std::string_view key) {
  const auto found = find_key(key);
  return found ? std::optional(name_of(*found)) : std::nullopt;
}

}  // namespace mainspring::detail
