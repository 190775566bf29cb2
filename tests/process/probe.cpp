// The service that process_test.py signals, freezes and moves in time.
#include "probe.mainspring.hpp"

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  mainspring::App app{mainspring::Config()
                          .set("executors.async.max_size", 1)
                          .set("app.stop_timeout", mode == "overrun" ? "100ms" : "1h")};
  if (mode == "broken") {
    app.add<Broken>();
  } else if (mode == "watch") {
    app.add<Watch>();
  } else {
    Backlog& backlog = app.add<Backlog>(app.clock(), app.stop_token());
    mode == "overrun" ? backlog.hang() : backlog.block();
    for (int i = 0; i < 100; ++i) backlog.count(1);
    if (mode == "return") return 0;
  }
  return app.run();
}
