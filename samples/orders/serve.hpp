#pragma once

#include <mainspring/app.hpp>

/// Runs the shop with its dashboard until SIGINT or SIGTERM, and returns the exit status.
int serve(mainspring::App& app);
