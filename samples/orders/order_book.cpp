#include "order_book.hpp"

int OrderBook::place(Order order) {
  const std::lock_guard lock(mutex_);
  order.id = ++last_id_;
  open_[last_id_] = std::move(order);
  return last_id_;
}

std::optional<Order> OrderBook::pay(int id) {
  const std::lock_guard lock(mutex_);
  const auto found = open_.find(id);
  if (found == open_.end() || found->second.state != Order::State::unpaid) return std::nullopt;
  found->second.state = Order::State::delivering;
  takings_ += found->second.cents;
  return found->second;
}

std::vector<Order> OrderBook::close(Order::State state, Time cutoff) {
  const std::lock_guard lock(mutex_);
  std::vector<Order> closed;
  std::erase_if(open_, [&](const auto& entry) {
    const bool closes = entry.second.state == state && entry.second.placed <= cutoff;
    if (closes) closed.push_back(entry.second);
    return closes;
  });
  return closed;
}

int OrderBook::takings_in_cents() const {
  const std::lock_guard lock(mutex_);
  return takings_;
}
