#pragma once

#include <mainspring/reflect.hpp>
#include "invoke/chain.hpp"

#include <vector>

namespace mainspring::detail {

/// What `App::around` has been given.
struct Around {
  /// Throws Error if the class's table cannot say whether it applies.
  void check(const reflect::Class& type) const;
  /// Adds it to `chain`, if it applies.
  void link(Chain& chain) const;

  /// Empty for one that wraps every run.
  std::string attribute;
  std::shared_ptr<const Interceptor> interceptor;
};

/// Throws Error if the class and `all` do not agree on which attributes wrap.
void check_wrappers(const reflect::Class& type, const std::vector<Around>& all);

}  // namespace mainspring::detail
