// Races submit, wait, pause, reschedule, cancel, remove and stop from many threads, and accounts
// for every call: it ran exactly once, or its refusal was thrown, read from its Future or reported.
// Usage: stress [SECONDS [SEED]]
#include "actor.mainspring.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <random>
#include <thread>

using namespace std::chrono_literals;
using namespace mainspring;

namespace {

constexpr std::array executors{"wait", "abort", "caller_runs", "discard", "oldest", "each"};
constexpr int threads = 6;

struct Books {
  std::atomic<long> made = 0, ran = 0, refused = 0, firings = 0, faults = 0;

  void fault(const std::string& what) {
    std::fprintf(stderr, "fault: %s\n", what.c_str());
    ++faults;
  }
};

class Chaos {
 public:
  Chaos(Books& books, std::uint64_t seed, Duration length) : books_(books) {
    std::size_t index = 0;
    for (const Rejection policy : {Rejection::wait, Rejection::abort, Rejection::caller_runs,
                                   Rejection::discard, Rejection::discard_oldest}) {
      app_.add_executor(executors.at(index++), {.core_size = 0,
                                                .max_size = 1 + seed % 3,
                                                .queue_capacity = seed % 5 * 3,
                                                .keep_alive = 200us,
                                                .rejection_policy = policy});
    }
    app_.add_executor("each", PoolOptions::thread_per_task(3));
    app_.on_log([](LogLevel, std::string_view) {});
    app_.on_error([this](const Failure& failure) {
      if (failure.message != "planned") count_refusal(failure.error);
    });
    app_.start();

    std::vector<std::jthread> racers;
    racers.reserve(threads);
    for (std::uint64_t i = 0; i < threads; ++i) {
      racers.emplace_back([this, seed, i](const std::stop_token& stop) {
        for (std::mt19937_64 random(seed * threads + i); !stop.stop_requested();) act(random);
      });
    }
    std::this_thread::sleep_for(length);
    const StopOptions how{.timeout = 10min, .queued = seed % 4 ? Queued::run : Queued::refuse};
    if (seed % 3 == 0) app_.async_stop(how);
    if (app_.stop(how)) books_.fault("the stop overran");
  }

 private:
  struct Watch {
    std::atomic<int> running = 0;
    std::atomic<bool> ended = false;
  };

  void count_refusal(const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const CallError&) {
      ++books_.refused;
    } catch (const std::exception& other) {
      books_.fault(other.what());
    }
  }

  std::function<void()> work(std::function<void()> then = [] {}) {
    ++books_.made;
    return [this, then, runs = std::make_shared<std::atomic<int>>()] {
      if (++*runs != 1) books_.fault("a call ran twice");
      ++books_.ran;
      then();
    };
  }

  void guarded(const std::function<void()>& call) {
    try {
      call();
    } catch (...) {
      count_refusal(std::current_exception());
    }
  }

  std::shared_ptr<Actor> swap_actor(std::size_t place, std::shared_ptr<Actor> other) {
    const std::lock_guard lock(mutex_);
    return other ? std::exchange(actors_[place % actors_.size()], std::move(other))
                 : actors_[place % actors_.size()];
  }

  void call(std::uint64_t dice, const char* executor) {
    const std::shared_ptr<Actor> actor = swap_actor(dice / 7, nullptr);
    const auto nested = [this, dice] {
      guarded([&] { app_.submit(executors.at(dice / 49 % executors.size()), work()).get(); });
    };
    guarded([&] {
      switch (actor ? dice % 7 : dice % 4) {
        case 0:
          return app_.site(executor).post(work());
        case 1:
          return app_.submit(executor, work()).get();
        case 2:
          return app_.submit(executor, work(nested)).then([] {}).get();
        case 3:
          return app_.submit(executor, work()).wait_for(20us), void();
        case 4:
          return actor->tell(work());
        case 5:
          return actor->ask(work()).get();
        default:
          return app_
              .submit(executor, work([=, this] { guarded([&] { actor->ask(work()).get(); }); }))
              .get();
      }
    });
  }

  void add_job(std::mt19937_64& random, const std::string& name, const char* executor) {
    const auto watch = std::make_shared<Watch>();
    const auto body = [this, watch](const Run& run) {
      if (++watch->running != 1) books_.fault("a job overlapped itself");
      const bool fails = ++books_.firings % 7 == 0 && !run.stop.stop_requested();
      std::this_thread::yield();
      if (watch->ended) books_.fault("a job ran after cancel_and_wait");
      --watch->running;
      if (fails) throw std::runtime_error("planned");
    };
    const Job job =
        app_.schedule(name, trigger(random), body,
                      {.executor = random() % 2 ? "" : executor, .retries = 1, .backoff = 50us});
    if (random() % 2 != 0) return;
    std::this_thread::sleep_for(random() % 300 * 1us);
    job.cancel_and_wait();
    watch->ended = true;
  }

  static Trigger trigger(std::mt19937_64& random) {
    const Duration period = (100 + random() % 900) * 1us;
    if (random() % 3 == 0) {
      return [period](const TriggerContext& context) {
        return std::max(context.now, context.last ? context.last->scheduled : context.now) + period;
      };
    }
    return random() % 2 ? fixed_rate(period) : fixed_delay(period);
  }

  void replace_actor(std::uint64_t dice, const char* executor) {
    const Instance instance{std::to_string(++instances_), {{"executor", executor}}};
    const std::shared_ptr<Actor> fresh =
        dice % 2 ? app_.make_shared<Actor>(instance, books_.faults)
                 : app_.make_shared<SerialActor>(instance, books_.faults);
    if (const auto old = swap_actor(dice / 2, fresh)) app_.remove(old);
  }

  void act(std::mt19937_64& random) {
    const char* executor = executors.at(random() % executors.size());
    const std::string name = std::to_string(random() % 8);
    const std::uint64_t choice = random() % 40;
    if (choice >= 10) return call(random(), executor);
    try {
      const std::optional<Job> job = app_.find_job(name);
      if (choice == 0) return replace_actor(random(), executor);
      if (!job) return add_job(random, name, executor);
      if (choice == 1) job->pause();
      if (choice == 2 || choice == 3) job->resume();
      if (choice == 4) job->run_now();
      if (choice == 5) job->reschedule(trigger(random));
      if (choice == 6) job->cancel();
      if (choice == 7 && job->status().running > 1) books_.fault("two runs in a status");
      if (choice == 8) static_cast<void>(app_.health());
    } catch (const Error& error) {
      const std::string_view text = error.what();
      if (!text.ends_with("has stopped") && !text.starts_with("there is already a job")) {
        books_.fault(error.what());
      }
    }
  }

  Books& books_;
  std::mutex mutex_;
  std::array<std::shared_ptr<Actor>, 4> actors_;
  std::atomic<int> instances_ = 0;
  App app_;
};

double resident_megabytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return static_cast<double>(pages * sysconf(_SC_PAGESIZE)) / 1e6;
}

}  // namespace

int main(int argc, char** argv) {
  const std::chrono::seconds length(argc > 1 ? std::stol(argv[1]) : 3);
  std::uint64_t seed = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 1;
  const bool is_soak = length >= 1min;
  const auto start = std::chrono::steady_clock::now();
  Books books;
  double settled_size = 0;

  // A soak begins with one App that lives for half of it, where a slow leak would show.
  if (is_soak) {
    const std::jthread sampler([&] {
      std::this_thread::sleep_for(length / 10);
      settled_size = resident_megabytes();
      std::this_thread::sleep_for(length * 39 / 100);
      std::printf("one App: %.1f MB, then %.1f MB\n", settled_size, resident_megabytes());
      if (resident_megabytes() > settled_size + 8) books.fault("memory grows in one App");
    });
    const Chaos chaos(books, seed, length / 2);
  }
  for (; books.faults == 0 && std::chrono::steady_clock::now() - start < length; ++seed) {
    {
      const Chaos chaos(books, seed, 1ms + seed % 8 * 10ms);
    }
    if (books.made != books.ran + books.refused) books.fault("calls are unaccounted for");
  }
  if (is_soak && resident_megabytes() > settled_size + 8)
    books.fault("memory grows from App to App");

  std::printf("%ld calls: %ld ran, %ld refused; %ld firings; %.1f MB; %ld faults; last seed %llu\n",
              books.made.load(), books.ran.load(), books.refused.load(), books.firings.load(),
              resident_megabytes(), books.faults.load(), static_cast<unsigned long long>(seed - 1));
  return books.faults == 0 && books.ran > 0 && books.refused > 0 && books.firings > 0 ? 0 : 1;
}
