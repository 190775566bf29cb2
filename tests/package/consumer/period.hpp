#pragma once

inline constexpr int period_in_seconds = 5;
