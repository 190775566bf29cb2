// App::run, the only part of Mainspring that touches signals.
#include "app/core.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include <csignal>
#include <cstdio>
#include <iostream>

namespace mainspring {
namespace detail {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM};
constinit std::atomic<int> apps_in_run{0};
constinit thread_local sigset_t mask_before_fork{};

// A child shares Asio's signal pipe, so its signals would stop the parent. They are blocked until
// the child has the default action back.
void keep_signals_from_children() {
  const auto block = [] {
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int number : stop_signals) sigaddset(&blocked, number);
    pthread_sigmask(SIG_BLOCK, &blocked, &mask_before_fork);
  };
  static constexpr auto unblock = [] { pthread_sigmask(SIG_SETMASK, &mask_before_fork, nullptr); };
  const auto reset = [] {
    if (apps_in_run.exchange(0) != 0) {
      for (const int number : stop_signals) std::signal(number, SIG_DFL);
    }
    unblock();
  };
  [[maybe_unused]] static const int registered = pthread_atfork(block, unblock, reset);
}

void stop_or_exit(App& app) {
  if (!app.stop()) return;
  // Destructors would pull objects away from under the threads that still run.
  std::cout.flush();
  std::clog.flush();
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace
}  // namespace detail

int App::run() {
  const detail::AppCore& running = core();
  detail::keep_signals_from_children();
  // The signals stay caught through the drain: supervisors often send one twice.
  boost::asio::io_context loop(1);
  ++detail::apps_in_run;
  boost::asio::signal_set signals(loop, SIGINT, SIGTERM);
  signals.async_wait([this](boost::system::error_code, int) { detail::stop_or_exit(*this); });
  const std::stop_callback on_stop(stop_token(), [&] { loop.stop(); });

  int status = EXIT_SUCCESS;
  try {
    // On a thread of its own, so that a signal reaches a start hook that waits.
    const std::jthread listener([&] {
      detail::name_this_thread("mainspring-sig");
      loop.run();
    });
    try {
      if (!running.has_started()) start();
    } catch (...) {
      loop.stop();
      throw;
    }
  } catch (...) {
    running.services().tracker.reporter.report("the start", std::current_exception());
    status = EXIT_FAILURE;
  }
  detail::stop_or_exit(*this);
  --detail::apps_in_run;
  return status;
}

}  // namespace mainspring
