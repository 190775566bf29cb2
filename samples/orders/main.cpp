// A take-away shop's back end. It runs for a few seconds, on a day that is squeezed to fit.
#include "shop.mainspring.hpp"

using namespace std::chrono_literals;

int main() {
  OrderBook book;
  mainspring::App app;
  Mailer& mailer = app.add<Mailer>(app.clock());
  const auto time_to_pay =
      mainspring::parse_duration(app.config().resolve("${shop.time_to_pay:1s}"));
  Orders& orders = app.add<Orders>(book, mailer, app.clock(), time_to_pay);
  app.add<Reports>(book, app.clock());
  app.add<Customers>(orders);

  for (const mainspring::Job& job : app.jobs()) {
    say(job.name() + ": " + job.status().trigger.describe());
  }
  app.schedule("closing time", mainspring::once(4s), [&app] {
    say("closing time: not waiting for 01:00");
    app.job("Orders::close_deliveries").run_now();
    app.stop();
  });
  return app.run();
}
