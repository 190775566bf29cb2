#pragma once

#include <mainspring/clock.hpp>
#include <mainspring/future.hpp>
#include "order_book.hpp"

#include <stop_token>
#include <string>

/// Talks to a slow mail server, so that nobody else has to wait for it.
class Mailer {
 public:
  explicit Mailer(mainspring::Clock& clock) : clock_(clock) {}
  virtual ~Mailer() = default;

  [[async]] virtual void send_receipt(const Order& order);
  [[async]] virtual void send_apology(const Order& order);

 private:
  mainspring::Clock& clock_;
};

class Orders {
 public:
  Orders(OrderBook& book, Mailer& mailer, mainspring::Clock& clock,
         std::chrono::nanoseconds time_to_pay)
      : book_(book), mailer_(mailer), clock_(clock), time_to_pay_(time_to_pay) {}

  int place(std::string customer, std::string dish, int cents);
  bool pay(int id);

  [[scheduled(cron = "0 0 1 * * ?", zone = "${shop.zone:Asia/Shanghai}")]] void close_deliveries();

 private:
  [[scheduled(fixed_rate = "${shop.sweep:500ms}")]] void cancel_unpaid();

  OrderBook& book_;
  Mailer& mailer_;
  mainspring::Clock& clock_;
  std::chrono::nanoseconds time_to_pay_;
};

/// A slow job, which delays no other.
class Reports {
 public:
  Reports(const OrderBook& book, mainspring::Clock& clock) : book_(book), clock_(clock) {}

 private:
  [[scheduled(fixed_delay = 10s, initial_delay = 500ms, timeout = 30s)]] void add_up_takings(
      std::stop_token stop);

  const OrderBook& book_;
  mainspring::Clock& clock_;
};

/// Stands in for the outside world. Every third customer never pays.
class Customers {
 public:
  explicit Customers(Orders& orders) : orders_(orders) {}

 private:
  [[scheduled(fixed_rate = 600ms)]] void arrive();

  Orders& orders_;
  unsigned count_ = 0;
};

/// Prints a line with the time since the first, and the thread that prints it.
void say(const std::string& text);
