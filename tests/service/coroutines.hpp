#pragma once

#include <mainspring/run.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <atomic>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

class Fetcher {
 public:
  virtual ~Fetcher() = default;

  [[async]] virtual boost::asio::awaitable<std::string> fetch(const std::string& page) {
    co_await pause();
    if (page.empty()) throw std::runtime_error("no page");
    ++fetched;
    co_return "got " + page;
  }

  [[scheduled(initial_delay = 1ms)]] boost::asio::awaitable<void> refresh(
      const mainspring::Run& run) {
    co_await pause();
    const std::string page = "attempt " + std::to_string(run.attempt);
    const std::string text = co_await fetch(page);
    throw std::runtime_error(text);
  }

  std::atomic<int> fetched = 0;

 private:
  static boost::asio::awaitable<void> pause() {
    boost::asio::steady_timer timer(co_await boost::asio::this_coro::executor,
                                    std::chrono::milliseconds(1));
    co_await timer.async_wait(boost::asio::use_awaitable);
  }
};

class [[serial]] Journal {
 public:
  virtual ~Journal() = default;
  [[async]] virtual void run(std::function<void()> work) { work(); }
  [[async]] virtual boost::asio::awaitable<void> write_slowly(std::string line) {
    lines.push_back(std::move(line));
    co_return;
  }

  std::vector<std::string> lines;
};
