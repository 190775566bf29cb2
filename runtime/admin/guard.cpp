#include "admin/guard.hpp"

#include "admin/server.hpp"
#include "admin/url.hpp"

#include <sys/random.h>

#include <array>
#include <format>

namespace mainspring::detail::admin {
namespace {

// Without the port, and without the brackets of an IPv6 address.
std::string_view host_name(std::string_view authority) {
  return take(authority, '[') ? take_until(authority, ']') : take_until(authority, ':');
}

bool is_listed(std::string_view authority, const std::vector<std::string>& hosts) {
  return std::ranges::any_of(
      hosts, [&](const std::string& host) { return same_word(host, host_name(authority)); });
}

// Takes as long wherever the first difference lies.
bool same_secret(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() == secret.size() ? 0 : 1;
  for (std::size_t i = 0; i < given.size(); ++i) {
    difference |= static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

}  // namespace

void require_same_site(const Request& request, const std::vector<std::string>& hosts) {
  // Another site can make its own name resolve to this machine, but not an address or "localhost".
  // Only probes that speak HTTP/1.0 send no Host.
  const std::string name(host_name(request.host));
  if (!request.host.empty() && !same_word(name, "localhost") && !is_ip_address(name) &&
      !is_listed(request.host, hosts)) {
    throw HttpError(Status::forbidden,
                    "the host " + quote(name) + " is not among the admin option `hosts`");
  }

  if (request.origin.empty()) return;
  const std::size_t scheme_end = request.origin.find("://");
  if (scheme_end != std::string::npos) {
    const std::string origin = request.origin.substr(scheme_end + 3);
    // A proxy in front may have replaced the Host.
    if (same_word(origin, request.host) || is_listed(origin, hosts)) return;
  }
  throw HttpError(Status::forbidden, "requests from " + quote(request.origin) + " are refused");
}

void require_token(const Request& request, std::string_view token) {
  std::string_view credentials = request.authorization;
  const bool is_bearer = same_word(take_until(credentials, ' '), "Bearer");
  if (is_bearer && same_secret(trim(credentials), token)) return;
  throw HttpError(
      Status::unauthorized,
      is_bearer ? "the token is wrong" : "send the token as `Authorization: Bearer TOKEN`",
      {{"WWW-Authenticate", "Bearer"}});
}

std::string make_token() {
  std::array<std::uint64_t, 2> bits{};
  if (::getentropy(bits.data(), sizeof bits) != 0) {
    throw Error("the system gives no random bytes for an admin token; set the option `token`",
                ErrorCode::other);
  }
  return std::format("{:016x}{:016x}", bits[0], bits[1]);
}

}  // namespace mainspring::detail::admin
