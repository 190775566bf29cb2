#include "measure.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>

#include <deque>
#include <future>
#include <utility>

namespace bench {
namespace {

namespace asio = boost::asio;

struct Tbb {
  tbb::global_control threads{tbb::global_control::max_allowed_parallelism, workers + 1};
  tbb::task_arena arena{workers, 0};
  void post(auto task) { arena.enqueue(std::move(task)); }
};

struct AsioPool {
  asio::thread_pool pool{workers};
  void post(auto task) { asio::post(pool, std::move(task)); }
};

struct AsioStrand {
  asio::thread_pool pool{workers};
  asio::strand<asio::thread_pool::executor_type> strand{pool.get_executor()};
  void post(auto task) { asio::post(strand, std::move(task)); }
};

alignas(64) std::atomic<long> done = 0;

template <class Peer>
Figures bump(int callers) {
  Peer peer;
  return throughput(callers, done, [&] { peer.post([] { ++done; }); });
}

template <class Peer>
void add_calls(const std::string& name) {
  add("call_1/" + name, [] { return bump<Peer>(1); });
  add("call_4/" + name, [] { return bump<Peer>(4); });
  for (const auto& [work, text] : texts) {
    add((work + "/").append(name), [&line = text] {
      Peer peer;
      return throughput(1, done,
                        [&] { peer.post([copy = line] { done += copy.empty() ? 0 : 1; }); });
    });
  }
  add("get/" + name, [] {
    Peer peer;
    return latency([&] {
      const auto promise = std::make_shared<std::promise<int>>();
      std::future<int> future = promise->get_future();
      peer.post([promise] { promise->set_value(42); });
      return future.get();
    });
  });
}

/// A job as people write one by hand. It has no name, statistics or error handling.
class TimerJob {
 public:
  using Body = std::function<void(Steady::time_point due)>;

  TimerJob(asio::io_context& loop, Steady::time_point first, Steady::duration period, Body body)
      : timer_(loop, first), period_(period), body_(std::move(body)) {
    wait();
  }

 private:
  void wait() {
    timer_.async_wait([this](boost::system::error_code cancelled) {
      if (cancelled) return;
      body_(timer_.expiry());
      timer_.expires_at(timer_.expiry() + period_);
      wait();
    });
  }

  asio::steady_timer timer_;
  Steady::duration period_;
  Body body_;
};

Figures fire(const Load& load, int threads) {
  Firings firings(load);
  asio::io_context loop(threads);
  std::deque<TimerJob> jobs;
  const auto start = Steady::now();
  for (std::size_t job = 0; job < load.jobs; ++job) {
    TimerJob::Body body = [&firings](auto) { firings.fire(); };
    if (load.samples(job)) body = [&firings](auto due) { firings.fire(Steady::now() - due); };
    jobs.emplace_back(loop, start + load.first_delay(job), load.period, std::move(body));
  }
  std::vector<std::jthread> running(static_cast<std::size_t>(threads));
  for (auto& thread : running) thread = std::jthread([&] { loop.run(); });
  Figures figures = firings.measure();
  loop.stop();
  return figures;
}

}  // namespace

void add_peers() {
  add_calls<Tbb>("oneTBB");
  add_calls<AsioPool>("Asio");
  add("serial/Asio strand", [] { return bump<AsioStrand>(1); });

  for (const Load& load : loads) {
    // One thread is often Asio's best. Jobs that block need as many as Mainspring may use.
    for (const int threads : load.blocks_for == 0s ? std::vector{1, workers} : std::vector{64}) {
      add(load.name + "/Asio timers on " + std::to_string(threads),
          [&load, threads] { return fire(load, threads); });
    }
  }

  add("memory/Asio timers", [] {
    const double before = resident_bytes();
    asio::io_context loop;
    std::deque<TimerJob> jobs;
    for (std::size_t job = 0; job < jobs_for_memory; ++job) {
      jobs.emplace_back(loop, Steady::now() + 1h, 1h, [](auto) {});
    }
    return Figures{{"bytes", (resident_bytes() - before) / jobs_for_memory}};
  });
}

}  // namespace bench
