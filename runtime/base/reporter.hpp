#pragma once

#include <mainspring/report.hpp>

#include <memory>
#include <mutex>

namespace mainspring::detail {

/// An exception's `what()`, or its type if it is no `std::exception`.
std::string message_of(const std::exception_ptr& error);

/// Writes one line to standard error.
void print_log(LogLevel level, std::string_view text) noexcept;

/// Where an App's errors and log lines go. Safe to call from any thread, and never throws.
class Reporter {
 public:
  /// An empty handler puts the default back.
  void on_error(ErrorHandler handler);
  void on_log(LogHandler handler);

  void report(std::string_view source, std::exception_ptr error) const noexcept;
  void log(LogLevel level, std::string_view text) const noexcept;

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
  template <class Handler>
  std::shared_ptr<const Handler> load(const std::shared_ptr<const Handler>& slot) const;
  template <class Handler>
  void store(std::shared_ptr<const Handler>& slot, Handler handler);

  mutable std::mutex mutex_;
  std::shared_ptr<const ErrorHandler> on_error_;
  std::shared_ptr<const LogHandler> on_log_;
};

}  // namespace mainspring::detail
