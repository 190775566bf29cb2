#pragma once

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <functional>
#include <string>
#include <thread>
#include <vector>

/// What all contenders are measured with. Each benchmark is named "work/contender", runs once, and
/// reports counters; compare.py runs each in a process of its own.
namespace bench {

using namespace std::chrono_literals;
using Nanoseconds = std::chrono::duration<double, std::nano>;
using Steady = std::chrono::steady_clock;
using Wall = std::chrono::system_clock;
using Figures = benchmark::UserCounters;

inline constexpr int workers = 2;

inline void add(const std::string& name, const std::function<Figures()>& measure) {
  benchmark::RegisterBenchmark(name.c_str(), [measure](benchmark::State& state) {
    while (state.KeepRunning()) state.counters = measure();
  })->Iterations(1);
}

inline Nanoseconds cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Nanoseconds for each of `count` repetitions of `step`, which gets their number.
template <class Step>
double time_each(std::size_t count, Step step) {
  const auto start = Steady::now();
  for (std::size_t i = 0; i < count; ++i) step(i);
  return Nanoseconds(Steady::now() - start).count() / static_cast<double>(count);
}

/// From the first call until all have run. `call` makes one, which adds 1 to `done`.
template <class Call>
Figures throughput(int callers, const std::atomic<long>& done, Call call) {
  const auto round = [&](long calls) {
    const long target = done + calls;
    const auto start = Steady::now();
    {
      std::vector<std::jthread> threads(static_cast<std::size_t>(callers));
      for (auto& thread : threads) {
        thread = std::jthread([&] {
          for (long i = 0; i < calls / callers; ++i) call();
        });
      }
    }
    while (done < target) std::this_thread::sleep_for(50us);
    return Nanoseconds(Steady::now() - start).count() / static_cast<double>(calls);
  };
  round(200'000);
  return {{"ns", round(2'000'000)}};
}

template <class CallAndWait>
Figures latency(CallAndWait call) {
  time_each(5'000, [&](std::size_t) { benchmark::DoNotOptimize(call()); });
  return {{"ns", time_each(50'000, [&](std::size_t) { benchmark::DoNotOptimize(call()); })}};
}

/// For each kind of work, a string that is too long for std::string to keep inline.
inline const std::vector<std::pair<std::string, std::string>> texts{
    {"call_string", "a line of text that lives on the heap"}, {"call_text", std::string(500, 'x')}};

/// Jobs with one period, due together or spread evenly over it.
struct Load {
  std::string name;
  std::size_t jobs;
  bool spread;
  std::chrono::nanoseconds period = 1s;
  std::chrono::nanoseconds blocks_for = 0s;

  [[nodiscard]] std::chrono::nanoseconds first_delay(std::size_t job) const {
    return 1s + (spread ? period * static_cast<long>(job) / static_cast<long>(jobs) : 0ns);
  }
  /// Reading the clock costs as much as a firing, so in a big load only some jobs do.
  [[nodiscard]] bool samples(std::size_t job) const { return jobs <= 1000 || job % 61 == 0; }
};

inline const std::vector<Load> loads{
    {"burst", 100'000, false},
    {"spread", 1'000'000, true},
    {"spread_2m", 2'000'000, true},
    {"spread_100k", 100'000, true},
    {"one_job", 1, false, 10ms},
    {"ten_jobs", 10, true, 100ms},
    {"blocking", 40, false, 100ms, 50ms},
};

/// Collects firings and their lateness over whole periods of a load that is already running.
class Firings {
 public:
  explicit Firings(const Load& load) : load_(load) {}

  void fire() const {
    if (load_.blocks_for != 0s) std::this_thread::sleep_for(load_.blocks_for);
  }
  void fire(Nanoseconds lateness) {
    if (measuring_) lateness_[count_++ % lateness_.size()] = lateness.count();
    fire();
  }

  Figures measure() {
    std::this_thread::sleep_for(2s + load_.period / 2);
    measuring_ = true;
    const Nanoseconds before = cpu_time();
    std::this_thread::sleep_for(window);
    const Nanoseconds cpu = cpu_time() - before;
    measuring_ = false;

    std::size_t sampled_jobs = 0;
    for (std::size_t job = 0; job < load_.jobs; ++job) sampled_jobs += load_.samples(job) ? 1U : 0U;
    const std::size_t samples = std::min(count_.load(), lateness_.size());
    const double firings =
        static_cast<double>(samples * load_.jobs) / static_cast<double>(sampled_jobs);
    std::vector<double> sorted(lateness_.begin(), lateness_.begin() + static_cast<long>(samples));
    std::ranges::sort(sorted);
    return {{"cpu_ns", cpu.count() / firings},
            {"p99_ns", sorted.at(samples * 99 / 100)},
            {"kept_up",
             firings / static_cast<double>(load_.jobs) / (Nanoseconds(window) / load_.period)}};
  }

 private:
  static constexpr auto window = 3s;

  const Load& load_;
  std::atomic<bool> measuring_ = false;
  std::atomic<std::size_t> count_ = 0;
  std::vector<double> lateness_ = std::vector<double>(200'000);
};

inline double resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

inline constexpr std::size_t jobs_for_memory = 1'000'000;

void add_peers();

}  // namespace bench
