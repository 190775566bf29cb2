#pragma once

#include <mainspring/run.hpp>

#include <chrono>
#include <vector>

class Billing {
 public:
  [[scheduled(cron = "0 0 6 LW * ?", zone = "UTC")]] void send_invoices(
      const mainspring::Run& run) {
    invoiced.emplace_back(std::chrono::floor<std::chrono::days>(run.scheduled_time));
  }

  std::vector<std::chrono::year_month_day> invoiced;
};
