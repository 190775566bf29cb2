// Asks twenty suppliers at once, and takes the best price among those that answer in time.
#include "prices.mainspring.hpp"

#include <algorithm>
#include <iostream>

using namespace std::chrono_literals;

int main() {
  mainspring::App app;
  Prices& prices = app.add<Prices>(app.clock());

  std::vector<mainspring::Future<int>> look_ups;
  look_ups.reserve(20);
  for (int supplier = 1; supplier <= 20; ++supplier) {
    look_ups.push_back(prices.look_up(supplier).within(2s));
  }

  std::vector<int> offers;
  for (mainspring::Future<int>& answer : mainspring::when_settled(std::move(look_ups)).get()) {
    try {
      offers.push_back(answer.get());
    } catch (const mainspring::CallError& error) {
      std::cout << error.what() << '\n';
    }
  }
  if (offers.empty()) return 1;
  std::cout << offers.size() << " offers; the best is " << std::ranges::min(offers) << '\n';
}
