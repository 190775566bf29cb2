// One node of a cluster. failover.py starts three, and kills one in the middle of a run.
//
//     cluster_node POSTGRES_URL NAME [LEASE]

#include <mainspring/postgres.hpp>
#include "billing.mainspring.hpp"

#include <iostream>

using namespace std::chrono_literals;

void Billing::close_period(const mainspring::Run& run) {
  const std::string slot =
      mainspring::format_instant(std::chrono::floor<std::chrono::seconds>(run.scheduled_time));
  say("closing " + slot + ", attempt " + std::to_string(run.attempt));
  if (!mainspring::system_clock()->sleep_for(1500ms, run.stop)) return;
  send_invoice("acme", 4200);  // Stored when this returns, and sent by any node.
  say("closed " + slot);
}

void Billing::send_invoice(std::string customer, int cents) {
  say("invoiced " + customer + " for " + std::to_string(cents) + " cents");
}

void Billing::say(const std::string& text) const {
  std::cout << node_ + ": " + text + "\n" << std::flush;
}

int main(int argc, char** argv) try {
  if (argc < 3) throw mainspring::Error("usage: cluster_node POSTGRES_URL NAME [LEASE]");
  const std::string url = argv[1], name = argv[2];
  mainspring::StoreOptions options{.application = "billing", .node = name};
  if (argc > 3) options.lease = mainspring::parse_duration(argv[3]);

  mainspring::App app;
  app.use(mainspring::postgres(url, options));
  app.add<Billing>(name);
  return app.run();
} catch (const mainspring::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
