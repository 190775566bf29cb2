// In a static library that only has the flags: no tables, and no runtime to link.
#include "service.hpp"

mainspring::Future<int> Service::ticks() { return ticks_; }
void Service::tick() { ++ticks_; }
