#pragma once

#include <mainspring/run.hpp>

#include <string>

/// Bills customers. Every node has one, and the cluster runs each slot and each call on one of
/// them.
class Billing {
 public:
  explicit Billing(std::string node) : node_(std::move(node)) {}
  virtual ~Billing() = default;

  [[scheduled(fixed_rate = 4s)]] void close_period(const mainspring::Run& run);
  [[async(durable = true)]] virtual void send_invoice(std::string customer, int cents);

 private:
  void say(const std::string& text) const;

  std::string node_;
};
