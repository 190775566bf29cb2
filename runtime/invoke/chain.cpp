#include "invoke/chain.hpp"

namespace mainspring {

void Invocation::proceed() {
  const auto* link = static_cast<const detail::Chain::Links::Node*>(next_);
  if (!link) return body_.call();
  Invocation inner(body_, link->next());
  link->item(inner);
}

}  // namespace mainspring
