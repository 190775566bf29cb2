#pragma once

#include <mainspring/clock.hpp>

namespace boost::asio {
class io_context;
}

namespace mainspring::detail {

/// The machine's clocks, with alarms on `loop`, which must outlive them.
std::shared_ptr<Clock> clock_on(boost::asio::io_context& loop);

}  // namespace mainspring::detail
