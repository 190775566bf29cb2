#pragma once

#include <exception>
#include <functional>
#include <string>
#include <string_view>

namespace mainspring {

/// An exception that had no caller to go to.
struct Failure {
  /// The job, method or hook that it came from.
  std::string source;
  std::exception_ptr error;
  /// Its `what()`, or its type if it is no `std::exception`.
  std::string message;
};

enum class LogLevel { info, warning, error };

/// Handlers are called from any thread, several at once. What they throw goes to standard error.
using ErrorHandler = std::function<void(const Failure&)>;
using LogHandler = std::function<void(LogLevel, std::string_view)>;

/// Runs on the thread that executes a call: sets up what was captured, and calls `call` once.
using Context = std::function<void(const std::function<void()>& call)>;
/// Runs on the thread that makes a call, and captures what should travel with it.
using ContextHook = std::function<Context()>;

}  // namespace mainspring
