#pragma once

#include <functional>
#include <memory>

namespace mainspring::detail {

/// Marks the threads for which `is_inside` returns true as an event loop's, which Mainspring never
/// blocks. It holds for as long as the result lives.
[[nodiscard]] std::shared_ptr<void> adopt_loop(std::function<bool()> is_inside);

}  // namespace mainspring::detail
