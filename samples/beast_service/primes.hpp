#pragma once

#include <mainspring/future.hpp>

#include <boost/asio/awaitable.hpp>

#include <cstdio>
#include <vector>

class Primes {
 public:
  virtual ~Primes() = default;

  /// Heavy, so it runs on a pool while the loop serves other clients.
  [[async]] virtual mainspring::Future<int> count_below(unsigned limit) const {
    std::vector<bool> composite(limit);
    int count = 0;
    for (std::size_t n = 2; n < limit; ++n) {
      if (composite[n]) continue;
      ++count;
      for (std::size_t multiple = n * n; multiple < limit; multiple += n)
        composite[multiple] = true;
    }
    return count;
  }

  /// Runs on the service's own loop, so it shares `requests` with the handlers without a lock.
  [[scheduled(fixed_rate = 1min, executor = "loop")]] boost::asio::awaitable<void> report() {
    std::printf("%d requests so far\n", requests);
    std::fflush(stdout);
    co_return;
  }

  int requests = 0;
};
