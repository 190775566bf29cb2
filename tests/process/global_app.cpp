// An App with static storage, whose coroutine call is pending when main returns.
#include <mainspring/asio.hpp>

#include <boost/asio/steady_timer.hpp>

#include <cstdio>
#include <latch>

namespace asio = boost::asio;

namespace {

std::latch has_begun(1);
mainspring::App app;

asio::awaitable<void> wait_for_the_stop() {
  asio::steady_timer timer(co_await asio::this_coro::executor);
  has_begun.count_down();
  while (!app.stop_token().stop_requested()) {
    timer.expires_after(std::chrono::milliseconds(1));
    co_await timer.async_wait(asio::use_awaitable);
  }
  timer.expires_after(std::chrono::milliseconds(1));
  co_await timer.async_wait(asio::use_awaitable);
  std::puts("drained");
}

}  // namespace

int main() {
  app.site().post(wait_for_the_stop);
  has_begun.wait();
}
