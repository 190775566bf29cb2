#pragma once

#include <mainspring/future.hpp>
#include <mainspring/run.hpp>

#include <boost/asio/awaitable.hpp>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

class Basket {
 public:
  virtual ~Basket() = default;

  [[shop::logged(tag = "sum")]] virtual int total(std::vector<int> prices, int discount = 0) const {
    ++calls;
    int sum = -discount;
    for (const int price : std::vector<int>(std::move(prices))) sum += price;
    if (sum < 0) throw std::runtime_error("negative");
    return sum;
  }
  [[nodiscard]] int total(int price) const { return total(std::vector{price}); }

  [[shop::logged]] virtual std::string& owner(int& asked) { return ++asked, name; }
  [[shop::logged]] virtual void keep(std::unique_ptr<int> coupon) { calls += *coupon; }
  [[shop::logged]] virtual mainspring::Future<int> later() { return promise.future(); }
  [[shop::logged]] virtual boost::asio::awaitable<int> lazily() { co_return ++calls; }

  [[shop::logged, shop::guarded, async]] virtual mainspring::Future<std::string> label(
      std::string_view text) {
    return std::string(text) + "!";
  }
  [[shop::logged, scheduled(initial_delay = 1s)]] virtual void tidy(
      const mainspring::Run& /*run*/) {
    ++calls;
  }

  mutable int calls = 0;
  std::string name = "Ada";
  mainspring::Promise<int> promise;

 private:
  [[on_start]] void open() {}
};

class [[shop::logged]] Shelf {
 public:
  virtual ~Shelf() = default;
  virtual int size() { return 3; }
};

class Audited {
 public:
  virtual ~Audited() = default;
  [[shop::checked_twice, bank::signed_off, async]] virtual void pay() {}
};
