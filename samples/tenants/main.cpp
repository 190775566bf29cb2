// One poller for each tenant, which an operator queries, pauses, resumes and reschedules. The
// manual clock lets the hours pass at once.
#include <mainspring/testing.hpp>
#include "sync.mainspring.hpp"

using namespace std::chrono_literals;

namespace {

void show(const mainspring::App& app) {
  for (const mainspring::Job& job : app.jobs()) {
    const mainspring::JobStatus status = job.status();
    const std::string state(to_string(status.state));
    std::printf("  %s: %s, %s, %d runs\n", status.name.c_str(), state.c_str(),
                status.trigger.describe().c_str(), static_cast<int>(status.counts.runs));
  }
}

}  // namespace

int main() {
  mainspring::ManualClock clock;
  mainspring::App app{clock};
  Sync& acme = app.add<Sync>(mainspring::Instance{"acme"}, "acme");
  app.start();
  app.add<Sync>(mainspring::Instance{"globex", {{"sync.every", "10min"}}}, "globex");
  clock.advance(1h);
  show(app);

  app.job("acme/Sync::pull").pause();
  app.job("globex/Sync::pull").reschedule(mainspring::cron("@hourly", "UTC"));
  clock.advance(2h);
  show(app);

  app.job("acme/Sync::pull").resume();
  app.remove("globex");
  clock.advance(5min);
  show(app);
  std::printf("acme has %d pages\n", acme.pages_pulled().get());
}
