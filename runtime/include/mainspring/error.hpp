#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace mainspring {

/// What kind of thing went wrong, for code that acts on an Error.
enum class ErrorCode {
  not_found,  ///< There is no job, executor, object or the like of that name.
  name_taken,
  bad_value,        ///< An argument, an option or the configuration is wrong.
  wrong_state,      ///< It cannot be done now, or from here: the App has stopped, for example.
  store_away,       ///< The database did not do it. Nothing has been stored.
  outcome_unknown,  ///< The answer to a commit was lost, so the change may have been stored.
  refused,          ///< A call did not run, or was given up on: see CallError.
  timed_out,        ///< A run has passed its `timeout`.
  other,
};

/// The base of everything that Mainspring throws. `what()` names the place and the cause.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ErrorCode code = ErrorCode::bad_value)
      : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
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

/// Why a call never ran, or its Future did not wait for it.
enum class Refusal {
  rejected,   ///< Its executor was full.
  evicted,    ///< A newer call took its place in the queue.
  shut_down,  ///< Its executor, object or App had stopped.
  cancelled,  ///< By `Future::cancel`, `when_all` or Asio.
  timed_out,  ///< The deadline of `Future::within` passed.
};

/// What the Future of such a call completes with.
class CallError : public Error {
 public:
  CallError(const std::string& message, Refusal reason)
      : Error(message, ErrorCode::refused), reason_(reason) {}

  [[nodiscard]] Refusal reason() const noexcept { return reason_; }

 private:
  Refusal reason_;
};

}  // namespace mainspring
