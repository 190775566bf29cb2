#pragma once

#include <mainspring/error.hpp>

#include <doctest/doctest.h>

#include <string>
#include <string_view>

/// Checks that `action` throws an `E` whose message contains `wanted`, and returns it.
template <class E = mainspring::Error, class Action>
E check_error(Action action, std::string_view wanted) {
  try {
    action();
  } catch (const E& error) {
    const std::string message = error.what();
    CHECK_MESSAGE(message.find(wanted) != std::string::npos, message,
                  "\nlacks: ", std::string(wanted));
    return error;
  }
  throw std::logic_error("nothing was thrown; wanted: " + std::string(wanted));
}
