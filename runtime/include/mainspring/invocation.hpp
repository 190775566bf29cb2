#pragma once

#include <mainspring/detail/body.hpp>

#include <functional>

namespace mainspring {

namespace detail {
struct Chain;
}

/// One run on its way through the interceptors to its body. Valid during the interceptor's call.
class Invocation {
 public:
  /// Calls the next interceptor, or the body, and throws what that throws.
  void proceed();

 private:
  friend struct detail::Chain;
  Invocation(detail::Body& body, const void* next) noexcept : body_(body), next_(next) {}

  detail::Body& body_;
  const void* next_;
};

using Interceptor = std::function<void(Invocation&)>;

}  // namespace mainspring
