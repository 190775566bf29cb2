#include <mainspring/testing.hpp>
#include "service.mainspring.hpp"

#include <cstdio>

int main() {
  mainspring::ManualClock clock;
  mainspring::App app{clock};
  Service& service = app.add<Service>();
  app.start();
  clock.advance(std::chrono::seconds(10));
  std::printf("%zu jobs, %d ticks\n", app.jobs().size(), service.ticks().get());
}
