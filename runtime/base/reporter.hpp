#pragma once

#include <mainspring/clock.hpp>
#include <mainspring/report.hpp>

#include <map>
#include <memory>
#include <mutex>

namespace mainspring::detail {

/// An exception's `what()`, or its type if it is no `std::exception`.
std::string message_of(const std::exception_ptr& error);

/// The exception in `error` if it is an `E`, and otherwise null. It lives as long as `error` does.
template <class E>
const E* error_as(const std::exception_ptr& error) noexcept try {
  if (error) std::rethrow_exception(error);
  return nullptr;
} catch (const E& found) {
  return &found;
} catch (...) {
  return nullptr;
}

/// Writes one line to standard error.
void print_log(LogLevel level, std::string_view text) noexcept;

/// Where an App's errors and log lines go. Safe to call from any thread, and never throws.
class Reporter {
 public:
  /// While it has no error handler, its errors go to `parent`, if there is one.
  explicit Reporter(const Reporter* parent) noexcept : parent_(parent) {}
  Reporter() = default;
  Reporter(const Reporter&) = delete;
  ~Reporter() { flush(); }

  /// Whose minutes `log_repeated` counts. Null for the machine's.
  void set_clock(const Clock* clock) noexcept;

  /// An empty handler puts the default back.
  void on_error(ErrorHandler handler);
  void on_log(LogHandler handler);

  void report(std::string_view source, std::exception_ptr error) const noexcept;
  void log(LogLevel level, std::string_view text) const noexcept;

  /// For lines that can come in floods. Of each `kind`, digits aside, it logs the first ten of a
  /// minute, then the 100th, the 1,000th and so on, with a count of those left out.
  void log_repeated(std::string_view kind, LogLevel level, std::string text) const noexcept;
  /// Logs the counts that no line has told yet.
  void flush() const noexcept;

  /// Calls user code that has no caller to throw to.
  template <class F>
  void guard(std::string_view source, F&& work) const noexcept {
    try {
      work();
    } catch (...) {
      report(source, std::current_exception());
    }
  }

 private:
  struct Flood {
    Duration began{};
    std::uint64_t lines = 0, left_out = 0, next_logged = 0;
    LogLevel level{};
    std::string last_left_out{};
  };

  const Reporter* const parent_ = nullptr;
  std::atomic<std::shared_ptr<const ErrorHandler>> on_error_;
  std::atomic<std::shared_ptr<const LogHandler>> on_log_;
  mutable std::mutex mutex_;
  const Clock* clock_ = nullptr;
  mutable std::map<std::string, Flood> floods_;
};

/// For errors that belong to no App.
const Reporter& default_reporter();

}  // namespace mainspring::detail
