#include "measure.hpp"
#include "work.mainspring.hpp"

#include <random>

using namespace bench;
using mainspring::App;

namespace {

std::string job_name(std::size_t number) { return "job-" + std::to_string(number); }

/// Default settings, but as many threads as the peers get.
mainspring::Config same_threads() {
  return mainspring::Config()
      .set("executors.async.max_size", workers)
      .set("executors.scheduler.max_size", workers);
}

template <class T, class Measure>
void add_call(const std::string& work, Measure measure) {
  add(work + "/Mainspring", [measure] {
    App app(same_threads());
    return measure(app.add<T>());
  });
}

void add_calls() {
  for (const int callers : {1, 4}) {
    const auto bump = [callers](Counter& c) {
      return throughput(callers, c.done, [&] { c.bump(); });
    };
    add_call<Counter>("call_" + std::to_string(callers), bump);
    if (callers == 1) add_call<SerialCounter>("serial", bump);
  }
  for (const auto& [work, text] : texts) {
    add_call<Counter>(
        work, [&line = text](Counter& c) { return throughput(1, c.done, [&] { c.keep(line); }); });
    add(work + "/Mainspring, const&", [&line = text] {
      App app(same_threads());
      Counter& counter = app.add<Counter>();
      return throughput(1, counter.done, [&] { counter.take(line); });
    });
  }
  add_call<Counter>("get", [](Counter& c) { return latency([&] { return c.answer().get(); }); });
  add("call_1/Mainspring, 64 threads allowed", [] {
    App app;
    Counter& counter = app.add<Counter>();
    return throughput(1, counter.done, [&] { counter.bump(); });
  });
  add("call_1/Mainspring, site.post", [] {
    App app(same_threads());
    Counter counter;  // Its count has a cache line to itself, away from what the caller reads.
    std::atomic<long>& done = counter.done;
    return throughput(1, done, [&done, &site = app.site()] { site.post([&done] { ++done; }); });
  });
}

enum class Jobs { rates, half_cron, annotated };

Figures fire(const Load& load, Jobs kind) {
  Firings firings(load);
  App app(load.blocks_for == 0s ? same_threads() : mainspring::Config());
  for (std::size_t job = 0; job < load.jobs; ++job) {
    const mainspring::Trigger trigger =
        kind == Jobs::half_cron && job % 2 == 0
            ? mainspring::cron("* * * * * ?", "America/New_York")
            : mainspring::fixed_rate(load.period, load.first_delay(job));
    if (load.samples(job)) {
      app.schedule(job_name(job), trigger, [&firings, &load](const mainspring::Run& run) {
        firings.fire(Wall::now() - run.scheduled_time + run.missed * load.period);
      });
    } else if (kind == Jobs::annotated) {
      app.add<Ticker>(mainspring::Instance{job_name(job)});
    } else {
      app.schedule(job_name(job), trigger, [&firings] { firings.fire(); });
    }
  }
  app.start();
  return firings.measure();
}

void add_firings() {
  for (const Load& load : loads) {
    add(load.name + "/Mainspring", [&load] { return fire(load, Jobs::rates); });
  }
  add("burst/Mainspring, half of them cron", [] { return fire(loads.front(), Jobs::half_cron); });
  add("burst/Mainspring, annotated", [] { return fire(loads.front(), Jobs::annotated); });

  add("memory/Mainspring", [] {
    const double before = resident_bytes();
    App app;
    app.start();
    for (std::size_t job = 0; job < jobs_for_memory; ++job) {
      app.schedule(job_name(job), mainspring::fixed_rate(1h, 1h), [] {});
    }
    return Figures{{"bytes", (resident_bytes() - before) / jobs_for_memory}};
  });

  add("idle/Mainspring", [] {
    App app;
    for (std::size_t job = 0; job < 10'000; ++job) {
      app.schedule(job_name(job), mainspring::cron("@daily", "UTC"), [] {});
    }
    app.start();
    const auto switches = [] {
      rusage usage{};
      getrusage(RUSAGE_SELF, &usage);
      return static_cast<double>(usage.ru_nvcsw);
    };
    std::this_thread::sleep_for(500ms);
    const double before = switches();
    const Nanoseconds cpu = cpu_time();
    std::this_thread::sleep_for(5s);  // One of the switches is this thread's.
    return Figures{{"wakes", (switches() - before - 1) / 5},
                   {"cpu_ns", (cpu_time() - cpu).count() / 5}};
  });
}

Figures control(std::size_t jobs) {
  constexpr std::size_t batch = 500, rounds = 200;
  App app;
  app.start();
  std::mt19937_64 random(1);
  const auto later = [&] { return mainspring::fixed_rate(1h, 1h + random() % 3'600'000 * 1ms); };
  for (std::size_t job = 0; job < jobs; ++job) app.schedule(job_name(job), later(), [] {});

  Figures figures;
  const auto time = [&](const char* what, auto step) {
    figures[what].value += time_each(batch, step) / rounds;
  };
  for (std::size_t round = 0; round < rounds; ++round) {
    // Different jobs each round, all over the table.
    std::vector<std::string> names;
    for (std::size_t i = 0, first = random(); i < batch; ++i) {
      names.push_back(job_name((first % jobs + i * 7919) % jobs));
    }
    std::vector<mainspring::Job> found;
    found.reserve(batch);
    time("look_up", [&](std::size_t i) { found.push_back(app.job(names[i])); });
    time("reschedule", [&](std::size_t i) { found[i].reschedule(later()); });
    time("pause", [&](std::size_t i) { found[i].pause(); });
    for (const auto& job : found) job.resume();
    time("cancel", [&](std::size_t i) { found[i].cancel(); });
    found.clear();
    time("add", [&](std::size_t i) { app.schedule(names[i], later(), [] {}); });
  }
  return figures;
}

// Peers.java has the same expressions and instants.
Figures next_cron_time(const char* zone_name) {
  const auto zone = mainspring::Zone::named(zone_name);
  std::vector<mainspring::TimePoint> instants;
  instants.reserve(4096);
  for (long i = 0; i < 4096; ++i)
    instants.emplace_back(1s * (1'800'000'000 + i * 7'919'113 % 94'608'000));
  Figures figures;
  for (const char* expression : {"0/2 * * * * ?", "0 0 1 * * ?", "0 */15 9-17 ? * MON-FRI",
                                 "0 15 10 L * ?", "0 0 12 ? * FRI#3", "0 0 0 29 2 ?"}) {
    const auto cron = mainspring::CronExpression::parse(expression);
    figures[expression] = time_each(2'000'000, [&](std::size_t i) {
      benchmark::DoNotOptimize(cron.next(instants[i % 4096], zone));
    });
  }
  return figures;
}

}  // namespace

int main(int argc, char** argv) {
  add_calls();
  add_firings();
  add("control_small/Mainspring", [] { return control(1'000); });
  add("control_large/Mainspring", [] { return control(1'000'000); });
  add("cron_utc/Mainspring", [] { return next_cron_time("UTC"); });
  add("cron_new_york/Mainspring", [] { return next_cron_time("America/New_York"); });
  add_peers();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
