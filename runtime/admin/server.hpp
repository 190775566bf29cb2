#pragma once

#include <mainspring/admin.hpp>
#include "admin/http.hpp"

#include <functional>

namespace mainspring::detail::admin {

/// HTTP/1.1 on one thread of its own, with bounds on size, time and connections.
class Server {
 public:
  /// Safe from any thread while the Server lives. Does nothing if the client has gone.
  using Reply = std::function<void(Response)>;
  /// Runs on the server's thread, so it must not block.
  using Handler = std::function<void(Request, Reply)>;

  /// Listens. Throws Error.
  explicit Server(const AdminOptions& options);
  Server(const Server&) = delete;
  ~Server();

  void start(Handler handler);
  /// Closes every socket. The handler is not called after this returns.
  void stop() noexcept;

  [[nodiscard]] std::uint16_t port() const noexcept;
  [[nodiscard]] std::string url() const;

 private:
  class Listener;
  class Connection;

  std::unique_ptr<Listener> listener_;
};

bool is_ip_address(const std::string& text);

}  // namespace mainspring::detail::admin
