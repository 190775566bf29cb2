#include "shop.hpp"

#include <pthread.h>

#include <array>
#include <cstdio>

using namespace std::chrono_literals;

namespace {

std::string money(int cents) {
  return std::to_string(cents / 100) + (cents % 100 < 10 ? ".0" : ".") +
         std::to_string(cents % 100);
}

}  // namespace

void say(const std::string& text) {
  static const auto first = std::chrono::steady_clock::now();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - first;
  std::array<char, 16> thread{};
  pthread_getname_np(pthread_self(), thread.data(), thread.size());
  std::printf("%5.1fs  %-12s %s\n", time.count(), thread.data(), text.c_str());
  std::fflush(stdout);
}

void Mailer::send_receipt(const Order& order) {
  clock_.sleep_for(300ms);
  say("mailed " + order.customer + " a receipt for " + money(order.cents));
}

void Mailer::send_apology(const Order& order) {
  clock_.sleep_for(300ms);
  say("mailed " + order.customer + " that order " + std::to_string(order.id) + " has lapsed");
}

int Orders::place(std::string customer, std::string dish, int cents) {
  const std::string what = customer + " orders " + dish;
  const int id = book_.place({0, std::move(customer), std::move(dish), cents, clock_.now()});
  say(what + " (order " + std::to_string(id) + ")");
  return id;
}

bool Orders::pay(int id) {
  const std::optional<Order> paid = book_.pay(id);
  if (paid) mailer_.send_receipt(*paid);  // Returns at once.
  return paid.has_value();
}

void Orders::cancel_unpaid() {
  for (const Order& order : book_.close(Order::State::unpaid, clock_.now() - time_to_pay_)) {
    say("cancelled unpaid order " + std::to_string(order.id));
    mailer_.send_apology(order);
  }
}

void Orders::close_deliveries() {
  const auto closed = book_.close(Order::State::delivering, clock_.now());
  say("closed " + std::to_string(closed.size()) + " deliveries");
}

void Reports::add_up_takings(std::stop_token stop) {
  say("slow report begins");
  if (!clock_.sleep_for(2500ms, stop)) return say("slow report gives up: it was asked to stop");
  say("slow report ends: takings are " + money(book_.takings_in_cents()));
}

void Customers::arrive() {
  static constexpr std::array names{"table 1", "table 2", "table 3", "table 4"};
  static constexpr std::array dishes{"dumplings", "noodles", "mapo tofu", "fried rice", "soup"};
  const unsigned n = count_++;
  const int id = orders_.place(names[n % names.size()], dishes[n % dishes.size()],
                               850 + 125 * static_cast<int>(n % 4));
  if (n % 3 != 1) orders_.pay(id);
}
