#pragma once

#include <mainspring/future.hpp>

#include <atomic>
#include <string>

class Counter {
 public:
  virtual ~Counter() = default;
  [[async]] virtual void bump() { ++done; }
  [[async]] virtual void take(const std::string& text) { done += text.empty() ? 0 : 1; }
  [[async]] virtual void keep(std::string text) { done += text.empty() ? 0 : 1; }
  [[async]] virtual mainspring::Future<int> answer() { return 42; }

  alignas(64) std::atomic<long> done = 0;
};

class [[serial]] SerialCounter : public Counter {};

class Ticker {
 public:
  [[scheduled(fixed_rate = 1s, initial_delay = 1s)]] void tick() { ++ticks_; }

 private:
  long ticks_ = 0;
};
