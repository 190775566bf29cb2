#pragma once

// The whole core. <mainspring/future.hpp> and <mainspring/run.hpp> are enough for signatures.
#include <mainspring/app.hpp>
