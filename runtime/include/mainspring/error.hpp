#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace mainspring {

/// The base of everything that Mainspring throws. `what()` names the place and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A cron expression, zone, duration or instant that cannot be read.
class ParseError : public Error {
 public:
  /// The bytes of the input that are at fault, for drawing a caret.
  struct Range {
    std::size_t offset = 0;
    std::size_t length = 0;
  };

  ParseError(const std::string& message, Range range) : Error(message), range_(range) {}

  [[nodiscard]] Range range() const noexcept { return range_; }

 private:
  Range range_;
};

/// Why a call never ran.
enum class Refusal {
  rejected,   ///< Its executor was full.
  evicted,    ///< A newer call took its place in the queue.
  shut_down,  ///< Its executor, object or App had stopped.
};

/// What the Future of a call that never ran completes with.
class CallError : public Error {
 public:
  CallError(const std::string& message, Refusal reason) : Error(message), reason_(reason) {}

  [[nodiscard]] Refusal reason() const noexcept { return reason_; }

 private:
  Refusal reason_;
};

}  // namespace mainspring
