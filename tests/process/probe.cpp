// The service that process_test.py signals, freezes and moves in time.
#include "probe.mainspring.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace {

void print_end_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  std::fprintf(stderr, "child: status %d, signal %d\n",
               WIFEXITED(status) ? WEXITSTATUS(status) : -1,
               WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}

// The child tries the App, and returns from main.
int fork_and_return(mainspring::App& app) {
  const mainspring::Job job =
      app.schedule("job", mainspring::fixed_rate(std::chrono::hours(1)), [] {});
  const mainspring::CallSite& site = app.site();
  app.start();
  mainspring::Future<void> pending =
      site.submit([&] { app.clock().sleep_for(std::chrono::hours(1), app.stop_token()); });
  if (const pid_t child = fork()) {
    print_end_of(child);
    return app.submit("scheduler", [] { return 0; }).get();
  }
  const std::function<void()> uses[] = {[&] { site.post([] {}); }, [&] { job.pause(); },
                                        [&] { app.stop(); }, [&] { pending.get(); }};
  int refused = 0;
  for (const auto& use : uses) {
    try {
      use();
    } catch (const mainspring::Error& error) {
      refused += std::string_view(error.what()).starts_with("this App cannot be used after fork()");
    }
  }
  return refused;
}

void signal_a_child() {
  const pid_t child = fork();
  if (child == 0) {
    for (;;) pause();
  }
  kill(child, SIGTERM);
  print_end_of(child);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  mainspring::App app{mainspring::Config()
                          .set("executors.async.max_size", 1)
                          .set("app.stop_timeout", mode == "overrun" ? "100ms" : "1h")};
  if (mode == "fork") return fork_and_return(app);
  if (mode == "daemon") {  // An App that has had no work is free to move.
    if (const pid_t child = fork()) return print_end_of(child), 0;
    return app.submit([] { return 7; }).get();
  }
  if (mode == "daemon pool") {
    mainspring::ThreadPool pool;
    if (const pid_t child = fork()) return print_end_of(child), 0;
    std::atomic<int> done = 0;
    pool.execute([&] { done = app.clock().sleep_for(std::chrono::milliseconds(50)) ? 7 : 1; });
    pool.stop();
    return done;
  }
  if (mode == "signal child") {
    app.schedule("fork", mainspring::once(), [&] {
      signal_a_child();
      app.schedule("later", mainspring::once(std::chrono::milliseconds(50)),
                   [] { std::fputs("still running\n", stderr); });
    });
  } else if (mode == "hesitant") {
    app.add<Hesitant>();
  } else if (mode == "broken") {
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
