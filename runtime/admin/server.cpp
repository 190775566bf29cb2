#include "admin/server.hpp"

#include "app/host.hpp"

#include <fcntl.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <algorithm>
#include <format>
#include <list>
#include <thread>

namespace mainspring::detail::admin {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t max_header_bytes = 32'768;
constexpr std::size_t max_body_bytes = 16'384;

// A program that a job starts must not keep the port or a connection open.
void close_on_exec(int descriptor) { ::fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

std::string authority(const tcp::endpoint& endpoint) {
  const std::string address = endpoint.address().to_string();
  return std::format("{}:{}", endpoint.address().is_v6() ? "[" + address + "]" : address,
                     endpoint.port());
}

std::optional<Response> refusal_for(const error_code& error) {
  if (error == http::error::body_limit) {
    return error_response(Status::payload_too_large,
                          std::format("a request's body may have {} bytes", max_body_bytes));
  }
  if (error == http::error::header_limit || error == http::error::buffer_overflow) {
    return error_response(Status::request_header_fields_too_large,
                          std::format("a request's headers may have {} bytes", max_header_bytes));
  }
  const bool is_http = error.category() == make_error_code(http::error::end_of_stream).category();
  if (!is_http || error == http::error::end_of_stream) return std::nullopt;
  return error_response(Status::bad_request, "this is not an HTTP request: " + error.message());
}

class Connection;

class Listener final : public Server {
 public:
  using Connections = std::list<std::shared_ptr<Connection>>;

  explicit Listener(const AdminOptions& options);
  ~Listener() override { stop(); }

  void start(Handler handler) override;
  void stop() noexcept override;
  [[nodiscard]] std::uint16_t port() const noexcept override { return endpoint_.port(); }
  [[nodiscard]] std::string url() const override {
    if (!endpoint_.address().is_unspecified()) return "http://" + authority(endpoint_);
    return std::format("http://{}:{}", endpoint_.address().is_v6() ? "[::1]" : "127.0.0.1", port());
  }

 private:
  friend class Connection;

  void accept();
  void admit(tcp::socket socket);

  const Duration timeout_;
  const std::size_t max_connections_;
  asio::io_context loop_{1};
  tcp::acceptor acceptor_{loop_};
  asio::steady_timer accept_pause_{loop_};
  tcp::endpoint endpoint_;
  Handler handler_;
  /// The one that has been silent longest comes first.
  Connections connections_;
  std::thread thread_;
};

/// Reads a request, waits for its answer and writes that, each within the timeout.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Listener& listener, tcp::socket socket)
      : listener_(listener), socket_(std::move(socket)), deadline_(listener.loop_) {}

  void open() {
    place_ = listener_.connections_.insert(listener_.connections_.end(), shared_from_this());
    read();
  }

  void close() {
    if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
    const auto self = shared_from_this();
    [[maybe_unused]] error_code ignored;
    ignored = socket_.close(ignored);
    deadline_.cancel();
    listener_.connections_.erase(place_);
  }

  [[nodiscard]] bool waits_for_client() const noexcept { return phase_ != Phase::answering; }

 private:
  enum class Phase { reading, answering, writing, lingering, closed };

  void enter(Phase phase) {
    phase_ = phase;
    listener_.connections_.splice(listener_.connections_.end(), listener_.connections_, place_);
    deadline_.expires_after(listener_.timeout_);
    deadline_.async_wait([self = shared_from_this(), step = ++step_](error_code cancelled) {
      if (!cancelled && step == self->step_) self->time_out();
    });
  }

  void time_out() {
    if (phase_ != Phase::answering) return close();
    write(error_response(Status::gateway_timeout, "no answer within " +
                                                      format_duration(listener_.timeout_) +
                                                      "; a change may still take effect"));
  }

  void read() {
    enter(Phase::reading);
    parser_.emplace();
    parser_->header_limit(max_header_bytes);
    parser_->body_limit(max_body_bytes);
    http::async_read(socket_, buffer_, *parser_,
                     [self = shared_from_this()](error_code error, std::size_t) {
                       if (self->phase_ != Phase::closed) self->answer(error);
                     });
  }

  void answer(const error_code& error) {
    keep_alive_ = !error && parser_->keep_alive();
    is_head_ = parser_->get().method() == http::verb::head;
    if (error) {
      std::optional<Response> refusal = refusal_for(error);
      return refusal ? write(*std::move(refusal)) : close();
    }
    enter(Phase::answering);
    auto& message = parser_->get();
    // The reply holds no owner, so that a connection is only ever destroyed on this thread.
    Server::Reply reply = [&loop = listener_.loop_, weak = weak_from_this(),
                           step = step_](Response made) {
      asio::post(loop, [weak, step, response = std::move(made)]() mutable {
        const auto self = weak.lock();
        if (!self || self->phase_ != Phase::answering || self->step_ != step) return;
        self->write(std::move(response));
      });
    };
    listener_.handler_({.method = is_head_ ? "GET" : std::string(message.method_string()),
                        .target = std::string(message.target()),
                        .host = std::string(message[http::field::host]),
                        .origin = std::string(message[http::field::origin]),
                        .authorization = std::string(message[http::field::authorization]),
                        .body = std::move(message.body())},
                       std::move(reply));
  }

  void write(Response response) {
    enter(Phase::writing);
    message_ = {};
    message_.result(response.status);
    message_.set(http::field::content_type, response.content_type);
    message_.set(http::field::cache_control, "no-store");
    message_.set("X-Content-Type-Options", "nosniff");
    message_.set("Cross-Origin-Resource-Policy", "same-origin");
    for (const auto& [name, value] : response.headers) message_.set(name, value);
    keep_alive_ = keep_alive_ && parser_->get().version() >= 11;
    message_.keep_alive(keep_alive_);
    message_.content_length(response.body.size());
    if (!is_head_) message_.body() = std::move(response.body);
    http::async_write(socket_, message_,
                      [self = shared_from_this()](error_code error, std::size_t) {
                        if (error || self->phase_ == Phase::closed) return self->close();
                        self->message_ = {};
                        self->keep_alive_ ? self->read() : self->linger();
                      });
  }

  // Closing with input unread would reset the connection, and the client could lose the answer.
  void linger() {
    enter(Phase::lingering);
    [[maybe_unused]] error_code ignored;
    ignored = socket_.shutdown(tcp::socket::shutdown_send, ignored);
    buffer_.clear();
    discard_input();
  }

  void discard_input() {
    socket_.async_read_some(buffer_.prepare(buffer_.max_size()),
                            [self = shared_from_this()](error_code error, std::size_t) {
                              error ? self->close() : self->discard_input();
                            });
  }

  Listener& listener_;
  Listener::Connections::iterator place_;
  tcp::socket socket_;
  asio::steady_timer deadline_;
  boost::beast::flat_buffer buffer_{max_header_bytes + max_body_bytes};
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> message_;
  Phase phase_ = Phase::reading;
  /// Counts phases, to tell a deadline or a reply that comes after its own has ended.
  std::uint64_t step_ = 0;
  bool keep_alive_ = false;
  bool is_head_ = false;
};

Listener::Listener(const AdminOptions& options)
    : timeout_(options.request_timeout),
      max_connections_(options.max_connections),
      endpoint_(asio::ip::make_address(options.address), options.port) {
  try {
    acceptor_.open(endpoint_.protocol());
    close_on_exec(acceptor_.native_handle());
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    acceptor_.bind(endpoint_);
    acceptor_.listen();
    endpoint_ = acceptor_.local_endpoint();
  } catch (const boost::system::system_error& error) {
    throw Error(std::format("the admin server cannot listen on {}: {}", authority(endpoint_),
                            error.code().message()));
  }
}

void Listener::start(Handler handler) {
  handler_ = std::move(handler);
  accept();
  thread_ = std::thread([this] {
    name_this_thread("admin-http");
    while (!loop_.stopped()) {
      try {
        loop_.run();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // Out of memory. That connection's deadline closes it, and the service lives on.
      }
    }
  });
}

void Listener::stop() noexcept {
  loop_.stop();
  if (thread_.joinable()) thread_.join();
  [[maybe_unused]] error_code ignored;
  ignored = acceptor_.close(ignored);
  while (!connections_.empty()) connections_.front()->close();
}

void Listener::accept() {
  acceptor_.async_accept([this](error_code error, tcp::socket socket) {
    if (!error) {
      accept();
      return admit(std::move(socket));
    }
    // Without a free descriptor, trying again at once would spin.
    accept_pause_.expires_after(std::chrono::milliseconds(100));
    accept_pause_.async_wait([this](error_code) { accept(); });
  });
}

// Stalled clients give way to new ones, so that they cannot shut a probe or an operator out.
void Listener::admit(tcp::socket socket) {
  if (connections_.size() >= max_connections_) {
    const auto silent = std::ranges::find_if(connections_, &Connection::waits_for_client);
    if (silent == connections_.end()) return;
    (*silent)->close();
  }
  close_on_exec(socket.native_handle());
  [[maybe_unused]] error_code ignored;
  ignored = socket.set_option(tcp::no_delay(true), ignored);
  std::make_shared<Connection>(*this, std::move(socket))->open();
}

}  // namespace

std::unique_ptr<Server> Server::listen(const AdminOptions& options) {
  return std::make_unique<Listener>(options);
}

bool is_ip_address(const std::string& text) {
  error_code error;
  asio::ip::make_address(text, error);
  return !error;
}

}  // namespace mainspring::detail::admin
