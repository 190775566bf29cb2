#pragma once

#include <mainspring/post_processor.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace mainspring {

/// The keys of the configuration's `[admin]` table, which wins over these.
struct AdminOptions {
  /// The IP address to listen on.
  std::string address = "127.0.0.1";
  /// 0 picks a free one.
  std::uint16_t port = 8080;
  /// What clients send as `Authorization: Bearer`. If it is empty, one is made and logged once.
  std::string token{};
  /// Host names by which it may be reached, beside "localhost" and IP addresses.
  std::vector<std::string> hosts{};
  /// How long a request may take to arrive, to be answered, and its answer to be read.
  Duration request_timeout = std::chrono::seconds(10);
  /// Past this, a new connection takes the place of the one that has been silent longest.
  std::size_t max_connections = 128;
  /// How many jobs get metrics of their own. The totals cover every job.
  std::size_t max_job_metrics = 200;
  /// False listens nowhere and records nothing.
  bool enabled = true;
};

/// The dashboard, the HTTP API, `/metrics` and `/health` of one App. It listens from `App::use`,
/// which throws Error if it cannot, to the end of the App's stop, on threads of its own.
///
/// These members are safe from any thread once `use` has returned. They are 0 or empty before that,
/// and if it is not enabled.
class Admin : public PostProcessor {
 public:
  [[nodiscard]] virtual std::uint16_t port() const noexcept = 0;
  /// "http://127.0.0.1:8080".
  [[nodiscard]] virtual const std::string& url() const noexcept = 0;
  [[nodiscard]] virtual const std::string& token() const noexcept = 0;
};

/// For `App::use`. Link `mainspring-admin`.
std::shared_ptr<Admin> admin(AdminOptions options = {});

}  // namespace mainspring
