// A cron that changes from every 2 s to every 10 s while the service runs, in two ways. It needs no
// generator. The manual clock lets the half minute pass at once.
#include <mainspring/testing.hpp>

#include <atomic>
#include <cstdio>

using namespace std::chrono_literals;

namespace {

auto print_slot(const char* who) {
  return [who](const mainspring::Run& run) {
    std::printf("%s %s\n", mainspring::format_instant(run.scheduled_time).c_str(), who);
  };
}

}  // namespace

int main() {
  std::atomic<const char*> text = "0/2 * * * * ?";  // As if from a database.
  mainspring::ManualClock clock;
  mainspring::App app{clock};

  // Pushed: `reschedule` applies at once.
  mainspring::Job pushed =
      app.schedule("pushed", mainspring::cron(text.load()), print_slot("pushed"));

  // Pulled: a custom trigger reads the text again after each run.
  const auto latest = [&text](const mainspring::TriggerContext& context) {
    return mainspring::cron(text.load()).next(context);
  };
  app.schedule("pulled", latest, print_slot("pulled"));

  app.start();
  clock.advance(5s);
  std::puts("now every 10 s");
  text = "0/10 * * * * ?";
  pushed.reschedule(mainspring::cron(text.load()));
  clock.advance(25s);
}
