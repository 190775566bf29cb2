#pragma once

#include <mainspring/clock.hpp>
#include <mainspring/future.hpp>
#include <mainspring/run.hpp>

#include <stdexcept>

/// Stands for twenty suppliers. The 7th answers only the second time, and the 13th never does.
class Prices {
 public:
  explicit Prices(mainspring::Clock& clock) : clock_(clock) {}
  virtual ~Prices() = default;

  [[async(retries = 3, backoff = 10ms)]] virtual mainspring::Future<int> look_up(int supplier) {
    const mainspring::Run& run = mainspring::this_run();
    if (supplier == 7 && run.attempt == 1) throw std::runtime_error("the line is busy");
    clock_.sleep_for(supplier == 13 ? std::chrono::hours(1) : std::chrono::milliseconds(20),
                     run.stop);
    return 500 + supplier * 7 % 23;
  }

 private:
  mainspring::Clock& clock_;
};
