// A service for the admin tests to drive: `service CONFIG_FILE [real]`. It prints its URL, and then
// obeys one command a line, answering each with "done". Unless it is `real`, its clock is manual.
#include <mainspring/admin.hpp>
#include <mainspring/mainspring.hpp>
#include <mainspring/manual_clock.hpp>
#include <mainspring/sqlite.hpp>

#include <atomic>
#include <iostream>
#include <mutex>
#include <sstream>

using namespace std::chrono_literals;

namespace {

void print(std::string_view line) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::cout << line << '\n' << std::flush;
}

/// A store whose database answers, is away or hangs, as the test says.
class ScriptedStore final : public mainspring::Store {
 public:
  enum class Mode { answers, away, hangs };

  explicit ScriptedStore(mainspring::TimePoint now) : now_(now) {}

  void set(Mode mode) {
    mode_ = mode;
    mode_.notify_all();
  }

  std::vector<Node> nodes() override {
    reach_database();
    return {{"kitchen:41", now_ - 3h, now_, true},
            {"<b>till</b>:7", now_ - 5min, now_ - 2s, false}};
  }

  std::vector<PastRun> history(std::string_view job, std::size_t) override {
    reach_database();
    if (job != "shared") return {};
    return {{{now_ - 1min, now_ - 1min, now_}, 2, 2, mainspring::RunResult::failed, "a", "no oil"},
            {{now_ - 1min, now_ - 2min, now_ - 1min}, 1, 1, std::nullopt, "b", ""}};
  }

  std::vector<FailedCall> failed_calls(std::size_t) override {
    reach_database();
    if (!has_call_) return {};
    return {{call_id, "Mailer::send", R"(["ann@example.com"])", now_ - 1h, now_ - 1min, 11,
             "<i>mailbox</i> full"}};
  }

  bool retry_call(std::int64_t id) override { return settle(id, "retried"); }
  bool discard_call(std::int64_t id) override { return settle(id, "discarded"); }
  void stopping() noexcept override { set(Mode::away); }

 private:
  static constexpr std::int64_t call_id = 9'007'199'254'740'993;  // No double holds it.

  void reach_database() const {
    if (mode_ == Mode::hangs) print("the store hangs");
    mode_.wait(Mode::hangs);
    if (mode_ == Mode::away) throw mainspring::Error("the database is away");
  }

  bool settle(std::int64_t id, const std::string& action) {
    reach_database();
    if (id != call_id || !has_call_.exchange(false)) return false;
    print("the store " + action + " the call");
    return true;
  }

  const mainspring::TimePoint now_;
  std::atomic<Mode> mode_{Mode::answers};
  std::atomic<bool> has_call_{true};
};

class Service {
 public:
  Service(const std::string& config, bool is_real)
      : app_(is_real ? *system_clock_ : manual_clock_, mainspring::Config::load(config)) {
    app_.on_log([](mainspring::LogLevel, std::string_view text) { print(text); });
    app_.on_error([](const mainspring::Failure&) {});
    app_.add_executor("single", mainspring::PoolOptions{.max_size = 1});
    app_.add_calendar("weekdays", mainspring::Calendar(mainspring::Zone::utc())
                                      .exclude_weekday(std::chrono::Saturday)
                                      .exclude_weekday(std::chrono::Sunday));
    const auto admin = mainspring::admin({.port = 0, .token = "from-code"});
    app_.use(admin);
    print("listening " + admin->url() + " " + std::to_string(admin->port()) + " " + admin->token());
  }

  void obey(const std::string& line) {
    std::istringstream words(line);
    std::string command, argument, name;
    words >> command >> argument;
    std::getline(words >> std::ws, name);
    if (command == "start") app_.start();
    if (command == "stop") app_.stop();
    if (command == "advance") manual_clock_.advance(mainspring::parse_duration(argument));
    if (command == "add") add(argument, name);
    if (command == "cancel") app_.job(argument).cancel();
    if (command == "store") set_store(argument);
#ifdef WITH_SQLITE
    if (command == "sqlite") app_.use(mainspring::sqlite(argument, {.node = name}));
#endif
    if (command == "add_many" || command == "add_one_shots") {
      const std::string kind = command == "add_many" ? "quick" : "once";
      for (int i = std::stoi(argument); i-- > 0;) add(kind, name + std::to_string(i));
    }
  }

 private:
  void add(const std::string& kind, const std::string& name) {
    const auto rate = mainspring::fixed_rate(10s, 10s);
    const auto sleep = [this](mainspring::Duration duration) {
      return [this, duration] { app_.clock().sleep_for(duration, app_.stop_token()); };
    };
    if (kind == "quick") app_.schedule(name, rate, [] {});
    if (kind == "once") app_.schedule(name, mainspring::once(1s), [] {});
    if (kind == "slow") app_.schedule(name, mainspring::fixed_delay(10s, 10s), sleep(2s));
    if (kind == "failing") app_.schedule(name, rate, [name] { throw std::runtime_error(name); });
    if (kind == "stuck")
      app_.schedule(name, rate, sleep(1h), {.executor = "single", .timeout = 5s});
    if (kind == "starved") {
      app_.schedule(name, mainspring::fixed_rate(10s, 11s), [] {}, {.executor = "single"});
    }
    if (kind == "daily") {
      app_.schedule(name, mainspring::cron("0 0 9 * * *", "Asia/Shanghai"), [] {},
                    {.calendar = "weekdays"});
    }
  }

  void set_store(const std::string& mode) {
    using Mode = ScriptedStore::Mode;
    if (!store_) app_.use(store_ = std::make_shared<ScriptedStore>(app_.clock().now()));
    store_->set(mode == "away" ? Mode::away : mode == "hangs" ? Mode::hangs : Mode::answers);
  }

  std::shared_ptr<mainspring::Clock> system_clock_ = mainspring::system_clock();
  mainspring::ManualClock manual_clock_;
  mainspring::App app_;
  std::shared_ptr<ScriptedStore> store_;
};

}  // namespace

int main(int argc, char** argv) try {
  Service service(argv[1], argc > 2);
  for (std::string line; std::getline(std::cin, line); print("done")) service.obey(line);
} catch (const mainspring::Error& error) {
  print(error.what());
  return 1;
}
