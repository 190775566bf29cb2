#pragma once
#include <cstdio>
#include <string>

class Greeter {
 public:
  [[async]] virtual void greet(std::string name) { std::printf("Hello, %s!\n", name.c_str()); }

 private:
  [[scheduled(fixed_rate = 1s)]] void tick() { greet("world"); }
  [[scheduled(cron = "0 0 9 ? * MON-FRI", zone = "Europe/Paris")]] void morning() { greet("team"); }
};
