#include "serve.hpp"

#ifdef WITH_ADMIN

#include <mainspring/admin.hpp>
#include "shop.hpp"

using namespace std::chrono_literals;

int serve(mainspring::App& app) {
  app.use(mainspring::admin());  // Or admin({.port = 8080, .token = "..."}).

  // Something for an operator to notice: a supplier who is slow, and often does not pick up.
  const std::string supplier = app.config().resolve("${shop.supplier:the fish market}");
  const auto restock = [&app, supplier, calls = 0](std::stop_token stop) mutable {
    const int call = calls++;
    if (!app.clock().sleep_for(400ms + 170ms * (call * 3 % 7), stop)) return;
    if (call % 6 < 2) throw std::runtime_error(supplier + " does not answer");
    say("restocked from " + supplier);
  };
  app.schedule("restock from " + supplier, mainspring::fixed_rate(5s), restock);
  return app.run();
}

#else

int serve(mainspring::App&) {
  throw mainspring::Error("--serve needs mainspring-admin: build with -Dadmin=enabled");
}

#endif
