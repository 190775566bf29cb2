#include "base/reporter.hpp"

#include <cxxabi.h>
#include <boost/core/demangle.hpp>

#include <cstdio>
#include <typeinfo>
#include <utility>

namespace mainspring::detail {
namespace {

// Calls a handler, unless it is missing or this thread is already inside it: a handler that causes
// what it handles would never end. Returns whether it dealt with the matter.
template <class Handler, class... Arguments>
bool try_handler(const std::shared_ptr<const Handler>& handler, const Arguments&... arguments) {
  thread_local bool inside = false;
  if (!handler || inside) return false;
  inside = true;
  bool handled = true;
  try {
    (*handler)(arguments...);
  } catch (...) {
    print_log(LogLevel::error, "a handler threw: " + message_of(std::current_exception()));
    handled = false;
  }
  inside = false;
  return handled;
}

}  // namespace

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (const char* text) {
    return text;
  } catch (const std::string& text) {
    return text;
  } catch (...) {
    const std::type_info* type = abi::__cxa_current_exception_type();
    return "an exception of type " + (type ? boost::core::demangle(type->name()) : "unknown");
  }
}

void print_log(LogLevel level, std::string_view text) noexcept {
  const char* label = level == LogLevel::error     ? "error: "
                      : level == LogLevel::warning ? "warning: "
                                                   : "";
  std::fprintf(stderr, "mainspring: %s%.*s\n", label, static_cast<int>(text.size()), text.data());
}

template <class Handler>
std::shared_ptr<const Handler> Reporter::load(const std::shared_ptr<const Handler>& slot) const {
  const std::lock_guard lock(mutex_);
  return slot;
}

template <class Handler>
void Reporter::store(std::shared_ptr<const Handler>& slot, Handler handler) {
  auto other = handler ? std::make_shared<const Handler>(std::move(handler)) : nullptr;
  const std::lock_guard lock(mutex_);
  slot.swap(other);
}

void Reporter::on_error(ErrorHandler handler) { store(on_error_, std::move(handler)); }
void Reporter::on_log(LogHandler handler) { store(on_log_, std::move(handler)); }

void Reporter::report(std::string_view source, std::exception_ptr error) const noexcept {
  std::string message = message_of(error);
  const Failure failure{std::string(source), std::move(error), std::move(message)};
  if (!try_handler(load(on_error_), failure)) {
    log(LogLevel::error, failure.source + ": " + failure.message);
  }
}

void Reporter::log(LogLevel level, std::string_view text) const noexcept {
  if (!try_handler(load(on_log_), level, text)) print_log(level, text);
}

}  // namespace mainspring::detail
