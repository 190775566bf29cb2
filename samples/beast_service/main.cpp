// A Beast service that adopts Mainspring: one loop, which nothing blocks.
#include <mainspring/asio.hpp>
#include "primes.mainspring.hpp"

#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::use_awaitable;
using asio::ip::tcp;

namespace {

asio::awaitable<void> answer(tcp::socket socket, Primes& primes) {
  boost::beast::flat_buffer buffer;
  http::request<http::empty_body> request;
  co_await http::async_read(socket, buffer, request, use_awaitable);
  ++primes.requests;

  http::response<http::string_body> response(http::status::ok, request.version());
  const int count = co_await primes.count_below(1'000'000);
  response.body() = std::to_string(count) + " primes below a million\n";
  response.keep_alive(false);
  response.prepare_payload();
  co_await http::async_write(socket, response, use_awaitable);
}

asio::awaitable<void> accept_all(tcp::acceptor& acceptor, Primes& primes) {
  for (;;) {
    tcp::socket socket = co_await acceptor.async_accept(use_awaitable);
    asio::co_spawn(acceptor.get_executor(), answer(std::move(socket), primes), asio::detached);
  }
}

asio::awaitable<void> stop_on(asio::signal_set& signals, tcp::acceptor& acceptor,
                              mainspring::App& app) {
  co_await signals.async_wait(use_awaitable);
  acceptor.close();
  co_await app.async_stop();  // The loop goes on while the work drains.
  std::puts("stopped");
}

}  // namespace

int main() {
  asio::io_context loop;
  mainspring::App app{mainspring::on(loop)};
  app.add_executor("loop", mainspring::asio_executor(loop.get_executor()));
  Primes& primes = app.add<Primes>();

  asio::signal_set signals(loop, SIGINT, SIGTERM);
  tcp::acceptor acceptor(loop, {asio::ip::address_v4::loopback(), 0});
  std::printf("http://127.0.0.1:%d/\n", acceptor.local_endpoint().port());
  asio::co_spawn(loop, accept_all(acceptor, primes), asio::detached);
  asio::co_spawn(loop, stop_on(signals, acceptor, app), asio::detached);
  app.start();
  loop.run();
}
