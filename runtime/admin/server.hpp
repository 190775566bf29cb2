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

  /// Throws Error.
  static std::unique_ptr<Server> listen(const AdminOptions& options);
  virtual ~Server() = default;

  virtual void start(Handler handler) = 0;
  /// Closes every socket. The handler is not called after this returns.
  virtual void stop() noexcept = 0;

  [[nodiscard]] virtual std::uint16_t port() const noexcept = 0;
  [[nodiscard]] virtual std::string url() const = 0;
};

bool is_ip_address(const std::string& text);

}  // namespace mainspring::detail::admin
