// Fires stored jobs that are always due, on several nodes, until standard input ends. It prints
// "ready", and then answers each line with the number of firings so far.
//
//     cluster STORE NODES THREADS BUSY_JOBS PERIOD_MS IDLE_JOBS

#include <mainspring/app.hpp>
#include <mainspring/postgres.hpp>
#include <mainspring/sqlite.hpp>

#include <atomic>
#include <iostream>
#include <list>

using namespace mainspring;
using namespace std::chrono_literals;

int main(int argc, char** argv) {
  if (argc != 7) return 2;
  const std::string store = argv[1];
  const auto number = [&](int place) { return std::stoul(argv[place]); };
  const Trigger busy = fixed_rate(std::chrono::milliseconds(number(5)));
  const Trigger idle = fixed_rate(24h, 24h);

  std::atomic<long> firings = 0;
  const auto fire = [&] { ++firings; };
  std::list<App> nodes(number(2));
  for (App& app : nodes) {
    // Every run is late here, which is a warning.
    app.on_log([](LogLevel level, std::string_view line) {
      if (level == LogLevel::error) std::cerr << line << '\n';
    });
    app.add_executor("scheduler", {.max_size = number(3)});
    app.use(store.starts_with("postgresql:") ? postgres(store) : sqlite(store));
    for (auto i = number(6); i != 0; --i) app.schedule("idle " + std::to_string(i), idle, fire);
    for (auto i = number(4); i != 0; --i) app.schedule("busy " + std::to_string(i), busy, fire);
  }
  for (App& app : nodes) app.start();

  std::cout << "ready\n" << std::flush;
  for (std::string line; std::getline(std::cin, line);) std::cout << firings << '\n' << std::flush;
}
