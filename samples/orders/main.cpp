// A take-away shop's back end. It runs for a few seconds, on a day that is squeezed to fit.
// `orders --serve [CONFIG_FILE]` keeps it running, with its dashboard.
#include "serve.hpp"
#include "shop.mainspring.hpp"

#include <cstdio>

using namespace std::chrono_literals;

int main(int argc, char** argv) try {
  const bool serves = argc > 1;
  if (argc > 3 || (serves && std::string_view(argv[1]) != "--serve")) {
    throw mainspring::Error("usage: orders [--serve [CONFIG_FILE]]");
  }
  OrderBook book;
  mainspring::App app(argc == 3 ? mainspring::Config::load(argv[2]) : mainspring::Config());
  Mailer& mailer = app.add<Mailer>(app.clock());
  const auto time_to_pay =
      mainspring::parse_duration(app.config().resolve("${shop.time_to_pay:1s}"));
  Orders& orders = app.add<Orders>(book, mailer, app.clock(), time_to_pay);
  app.add<Reports>(book, app.clock());
  app.add<Customers>(orders);
  if (serves) return serve(app);

  for (const mainspring::Job& job : app.jobs()) {
    say(job.name() + ": " + job.status().trigger.describe());
  }
  app.schedule("closing time", mainspring::once(4s), [&app] {
    say("closing time: not waiting for 01:00");
    app.job("Orders::close_deliveries").run_now();
    app.stop();
  });
  return app.run();
} catch (const mainspring::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
