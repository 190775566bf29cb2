// A user's own tests, with the manual clock.
#include <mainspring/testing.hpp>
#include "billing.mainspring.hpp"

#include <doctest/doctest.h>

using namespace std::chrono;

TEST_CASE("invoices go out on the last weekday of each month") {
  mainspring::ManualClock clock{sys_days(2030y / January / 1)};
  mainspring::App app{clock};
  const Billing& billing = app.add<Billing>();
  app.start();

  clock.advance(days(365));  // Returns when the last run has ended.

  REQUIRE(billing.invoiced.size() == 12);
  CHECK(billing.invoiced[2] == 2030y / March / 29);
}

TEST_CASE("one run, by name") {
  mainspring::App app;
  const Billing& billing = app.add<Billing>();
  mainspring::testing::run_job(app, "Billing::send_invoices");
  CHECK(billing.invoiced.size() == 1);
}
