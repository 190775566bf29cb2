#pragma once

#include <mainspring/cron.hpp>
#include <mainspring/time.hpp>
#include <mainspring/zone.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace mainspring {

struct RunTimes {
  TimePoint scheduled;
  TimePoint started;
  TimePoint finished;
};

struct TriggerContext {
  TimePoint now;
  /// Empty before the first run.
  std::optional<RunTimes> last{};
};

/// When a job runs. An immutable value, cheap to copy and safe to share between threads.
class Trigger {
 public:
  /// The next slot, or nothing to end the schedule. It is asked when the job starts or resumes and
  /// after each run, from any thread, never twice at once for one job.
  using Function = std::function<std::optional<TimePoint>(const TriggerContext&)>;

  struct Never {};
  struct Once {
    Duration delay;
  };
  struct FixedRate {
    Duration period;
    Duration initial_delay;
  };
  struct FixedDelay {
    Duration delay;
    Duration initial_delay;
  };
  struct Cron {
    CronExpression expression;
    Zone zone;
  };
  struct Custom {
    std::shared_ptr<const Function> next;
  };
  using Rule = std::variant<Never, Once, FixedRate, FixedDelay, Cron, Custom>;

  /// A trigger that never fires. Its job still runs on `run_now`.
  Trigger() noexcept;
  // Not inline, which spares every includer the instantiations of the variant's own.
  Trigger(const Trigger& other);
  Trigger(Trigger&& other) noexcept;
  Trigger& operator=(const Trigger& other);
  Trigger& operator=(Trigger&& other) noexcept;
  ~Trigger();
  void swap(Trigger& other) noexcept;

  /// Throws Error for a period that is not positive, a negative delay, or one over `max_duration`.
  explicit Trigger(Rule rule);

  template <class F>
    requires(!std::is_same_v<F, Trigger> &&
             std::is_invocable_r_v<std::optional<TimePoint>, F&, const TriggerContext&>)
  Trigger(F next) : Trigger(custom(std::move(next))) {}

  [[nodiscard]] const Rule& rule() const noexcept { return rule_; }

  /// The next slot on the wall clock, so that a custom trigger can delegate to this one. For cron,
  /// the first after both `now` and the last slot.
  [[nodiscard]] std::optional<TimePoint> next(const TriggerContext& context) const;

  /// As it would be written in an attribute: `fixed_rate = 5s`, `cron = "0 0 1 * * ?", zone =
  /// "UTC"`.
  [[nodiscard]] std::string text() const;
  /// In plain words: "every 5 seconds".
  [[nodiscard]] std::string describe() const;

 private:
  static Trigger custom(Function next);

  Rule rule_;
};

/// `"-"` never fires. An empty zone is the machine's. Throws ParseError.
Trigger cron(std::string_view text, std::string_view zone = {},
             Dialect dialect = Dialect::automatic);
/// Slots `period` apart, however long the runs take.
Trigger fixed_rate(Duration period, Duration initial_delay = {});
/// Each slot `delay` after the last run finished.
Trigger fixed_delay(Duration delay, Duration initial_delay = {});
/// One slot, `delay` after the job starts.
Trigger once(Duration delay = {});

}  // namespace mainspring
