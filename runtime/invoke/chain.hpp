#pragma once

#include <mainspring/detail/body.hpp>
#include "base/append_list.hpp"

namespace mainspring::detail {

/// The interceptors around one method, or around the runs of no method. Thread-safe.
class Chain {
 public:
  struct Link {
    std::shared_ptr<const Interceptor> interceptor;
    const reflect::Annotation* annotation = nullptr;
    /// It wraps runs, and so not a call that stays on its caller's thread.
    bool is_for_runs = false;
  };

  explicit Chain(const reflect::Method* of = nullptr) noexcept : method(of) {}

  /// Throws what the interceptors or the body throw, and Error if they leave it without a result.
  void invoke(Body& body, std::string_view name, bool is_run) const;

  const reflect::Method* const method;
  /// The outermost first.
  AppendList<Link> links;
};

}  // namespace mainspring::detail
