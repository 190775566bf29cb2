#pragma once

#include <mainspring/future.hpp>
#include "period.hpp"

#include <chrono>

inline constexpr std::chrono::seconds period(period_in_seconds);

class Service {
 public:
  virtual ~Service() = default;
  [[async]] virtual mainspring::Future<int> ticks();

 private:
  [[scheduled(fixed_rate = period)]] void tick();
#ifdef EXTRA_JOB
  [[scheduled(cron = "@daily")]] void extra() {}
#endif

  int ticks_ = 0;
};
