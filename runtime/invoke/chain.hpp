#pragma once

#include <mainspring/invocation.hpp>
#include "base/append_list.hpp"

namespace mainspring::detail {

/// The interceptors around a body, the outermost first. Thread-safe.
struct Chain {
  using Links = AppendList<Interceptor>;

  /// Throws what the interceptors or the body throw.
  void invoke(Body& body) const {
    links.first() ? Invocation(body, links.first()).proceed() : body.call();
  }

  Links links;
};

}  // namespace mainspring::detail
