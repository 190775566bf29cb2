#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

struct Order {
  enum class State { unpaid, delivering };

  int id = 0;
  std::string customer;
  std::string dish;
  int cents = 0;
  std::chrono::system_clock::time_point placed;
  State state = State::unpaid;
};

/// The shop's orders. Plain code that knows nothing of Mainspring; safe from any thread.
class OrderBook {
 public:
  using Time = std::chrono::system_clock::time_point;

  int place(Order order);
  /// The order, unless it is too late to pay for it.
  std::optional<Order> pay(int id);
  /// Takes out the orders in `state` that were placed by `cutoff`.
  std::vector<Order> close(Order::State state, Time cutoff);
  [[nodiscard]] int takings_in_cents() const;

 private:
  mutable std::mutex mutex_;
  std::map<int, Order> open_;
  int last_id_ = 0;
  int takings_ = 0;
};
