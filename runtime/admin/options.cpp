#include "admin/options.hpp"

#include "admin/server.hpp"
#include "app/host.hpp"

#include <array>
#include <format>

namespace mainspring::detail::admin {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_token = 1024;

constexpr auto keys =
    std::to_array<std::string_view>({"address", "port", "token", "hosts", "request_timeout",
                                     "max_connections", "max_job_metrics", "enabled"});

// Each of these tidies one option, or throws Error.

void check_address(std::string& address) {
  address = same_word(trim(address), "localhost") ? "127.0.0.1" : std::string(trim(address));
  if (!is_ip_address(address)) {
    throw Error("address must be an IP address, such as 127.0.0.1 or 0.0.0.0, not " +
                quote(address));
  }
}

void check_token(std::string& token) {
  token = std::string(trim(token));
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (!std::ranges::all_of(token, is_visible) || token.size() > longest_token) {
    throw Error(
        std::format("token must be at most {} ASCII characters, with no spaces", longest_token));
  }
}

void check_hosts(std::vector<std::string>& hosts) {
  for (std::string& host : hosts) {
    host = std::string(trim(host));
    if (host.find_first_of(":/* ") != std::string::npos) {
      throw Error("hosts must be plain names, such as ops.example.com, not " + quote(host));
    }
  }
  std::erase(hosts, "");
}

void check_options(AdminOptions& options) {
  check_address(options.address);
  check_token(options.token);
  check_hosts(options.hosts);
  if (options.request_timeout < 1ms || options.request_timeout > 1h) {
    throw Error("request_timeout must be from 1ms to 1h");
  }
  if (options.max_connections == 0) throw Error("max_connections must be 1 or more");
}

void set(AdminOptions& options, const Setting& setting) {
  const std::string& key = setting.key;
  if (key == "address") {
    options.address = as_string(setting);
  } else if (key == "port") {
    const int port = as_count(setting);
    if (!std::in_range<std::uint16_t>(port)) throw Error("port must be from 0 to 65535");
    options.port = static_cast<std::uint16_t>(port);
  } else if (key == "token") {
    const auto* token = std::get_if<std::string>(&setting.value);
    if (!token) throw Error("token must be a string in quotes");
    options.token = *token;
  } else if (key == "hosts") {
    options.hosts.clear();
    for (std::string_view list = as_string(setting); !list.empty();) {
      options.hosts.emplace_back(take_until(list, ','));
    }
  } else if (key == "request_timeout") {
    if (is_bare_number(setting.value)) throw Error(R"(request_timeout needs a unit, as in "10s")");
    options.request_timeout = as_duration(setting);
  } else if (key == "max_connections") {
    options.max_connections = static_cast<std::size_t>(as_count(setting));
  } else if (key == "max_job_metrics") {
    options.max_job_metrics = static_cast<std::size_t>(as_count(setting));
  } else if (key == "enabled") {
    options.enabled = as_bool(setting);
  } else {
    throw Error("unknown key " + quote(key) + " in [admin]" + suggest_or_list(key, keys));
  }
}

}  // namespace

AdminOptions read_options(AdminOptions options, const Config& config) {
  at_place("mainspring::admin", [&] { check_options(options); });
  // Checking after each key lays a fault at that key's place.
  for (const Setting& setting : read_section(config, "admin")) {
    at_place(setting.where, [&] {
      set(options, setting);
      check_options(options);
    });
  }
  return options;
}

}  // namespace mainspring::detail::admin
