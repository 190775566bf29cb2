#pragma once

#include <mainspring/error.hpp>

#include <boost/beast/http/status.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mainspring::detail::admin {

using Status = boost::beast::http::status;

/// A header that was not sent is empty. HEAD arrives as GET.
struct Request {
  std::string method;
  std::string target;
  std::string host;
  std::string origin;
  std::string authorization;
  std::string body;
};

/// Names and values that last as long as the program.
using Headers = std::vector<std::pair<std::string_view, std::string_view>>;

struct Response {
  Status status = Status::ok;
  std::string_view content_type;
  std::string body;
  Headers headers{};
};

/// `{"error": message}`.
Response error_response(Status status, std::string_view message, Headers headers = {});

/// A request that cannot be served, and the status that says why.
class HttpError : public Error {
 public:
  HttpError(Status status, const std::string& message, Headers headers = {})
      : Error(message), status_(status), headers_(std::move(headers)) {}

  [[nodiscard]] Response response() const { return error_response(status_, what(), headers_); }

 private:
  Status status_;
  Headers headers_;
};

}  // namespace mainspring::detail::admin
