// A node for the tests with real processes. Its jobs write what they do to a journal that all nodes
// share, a line at a time. It takes commands on standard input, and stops when that ends.
//
//     store_node STORE JOURNAL NAME LEASE CLOCK_SKEW_SECONDS

#include <mainspring/postgres.hpp>
#include <mainspring/sqlite.hpp>
#include "courier.mainspring.hpp"
#include "support/clock_skew.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <format>
#include <iostream>
#include <sstream>

using namespace mainspring;

namespace {

class Node {
 public:
  Node(const std::string& address, const char* journal, const std::string& name, Duration lease)
      : journal_(open(journal, O_WRONLY | O_APPEND | O_CREAT, 0600)), name_(name) {
    app_.on_log([this](LogLevel, std::string_view line) { note("log", line); });
    const StoreOptions options{.node = name, .lease = lease, .timeout = lease};
    store_ =
        address.starts_with("postgresql:") ? postgres(address, options) : sqlite(address, options);
    app_.use(store_);
    app_.add<Courier>([this](const std::string& parcel) {
      note("deliver", parcel);
      clock_->sleep_for(parse_duration(parcel.substr(parcel.find('/') + 1)));
      note("delivered", parcel);
    });
  }

  std::string obey(const std::string& line) {
    std::istringstream words(line);
    std::string verb, name, first, second, scope;
    words >> verb >> name >> first >> second >> scope;
    if (verb == "schedule") {
      app_.schedule(name, fixed_rate(parse_duration(first)), body(name, parse_duration(second)),
                    {.scope = scope == "node" ? Scope::node : Scope::cluster});
    } else if (verb == "start") {
      app_.start();
    } else if (verb == "pause") {
      app_.job(name).pause();
    } else if (verb == "reschedule") {
      app_.job(name).reschedule(fixed_rate(parse_duration(first)));
    } else if (verb == "call") {
      app_.get<Courier>().deliver(name);
      note("accepted", name);
    } else if (verb == "state") {
      return std::string(to_string(app_.job(name).status().state));
    } else if (verb == "trigger") {
      return app_.job(name).status().trigger.text();
    } else if (verb == "health") {
      return std::string(to_string(app_.health().level));
    } else if (verb == "nodes") {
      return std::to_string(store_->nodes().size());
    } else if (verb == "history") {
      return history(name);
    } else {
      throw Error("no such command: " + verb);
    }
    return "ok";
  }

 private:
  void note(std::string_view kind, std::string_view text) const {
    const std::string line = std::format("{} {} {}\n", name_, kind, text);
    if (write(journal_, line.data(), line.size()) != std::ssize(line)) std::abort();
  }

  JobBody body(const std::string& job, Duration length) {
    return [this, job, length](const Run& run) {
      const std::string facts =
          std::format("{} {} {} {} {}", job, run.scheduled_time.time_since_epoch().count(),
                      run.attempt, run.fencing_token, run.missed);
      note("start", facts);
      note(clock_->sleep_for(length, run.stop) ? "end" : "stopped", facts);
    };
  }

  std::string history(const std::string& job) {
    std::string text;
    for (const Store::PastRun& run : store_->history(job, 100)) {
      text += std::format("{}:{}:{} ", run.node, run.attempt,
                          run.result ? to_string(*run.result) : "cut_short");
    }
    return text;
  }

  const int journal_;
  const std::string name_;
  const std::shared_ptr<Clock> clock_ = system_clock();
  std::shared_ptr<Store> store_;
  App app_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 6) throw Error("usage: store_node STORE JOURNAL NAME LEASE CLOCK_SKEW_SECONDS");
  test::clock_skew = std::chrono::seconds(std::stoll(argv[5]));
  Node node(argv[1], argv[2], argv[3], parse_duration(argv[4]));
  for (std::string line; std::getline(std::cin, line); std::cout.flush()) {
    try {
      std::cout << node.obey(line) << '\n';
    } catch (const Error& error) {
      std::cout << "error: " << error.what()
                << (error.code() == ErrorCode::store_away ? " [store away]" : "")
                << (error.code() == ErrorCode::outcome_unknown ? " [outcome unknown]" : "") << '\n';
    }
  }
} catch (const std::exception& error) {
  std::cout << "error: " << error.what() << '\n';
  return 1;
}
