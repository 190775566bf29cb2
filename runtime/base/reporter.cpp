#include "base/reporter.hpp"

#include "base/platform.hpp"
#include "base/text.hpp"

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

template <class Handler>
std::shared_ptr<const Handler> share(Handler handler) {
  return handler ? std::make_shared<const Handler>(std::move(handler)) : nullptr;
}

std::string with_count(std::string line, std::uint64_t left_out) {
  return left_out == 0
             ? line
             : line + " (and " + std::to_string(left_out) + " such lines left out before)";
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

void Reporter::on_error(ErrorHandler handler) { on_error_ = share(std::move(handler)); }
void Reporter::on_log(LogHandler handler) { on_log_ = share(std::move(handler)); }

void Reporter::report(std::string_view source, std::exception_ptr error) const noexcept {
  if (parent_ && !on_error_.load()) return parent_->report(source, std::move(error));
  std::string message = message_of(error);
  const Failure failure{std::string(source), std::move(error), std::move(message)};
  if (!try_handler(on_error_.load(), failure)) {
    log_repeated(failure.message, LogLevel::error, failure.source + ": " + failure.message);
  }
}

void Reporter::log(LogLevel level, std::string_view text) const noexcept {
  if (!try_handler(on_log_.load(), level, text)) print_log(level, text);
}

const Reporter& default_reporter() { return per_process<Reporter>(); }

void Reporter::set_clock(const Clock* clock) noexcept {
  const std::lock_guard lock(mutex_);
  clock_ = clock;
}

void Reporter::log_repeated(std::string_view kind, LogLevel level,
                            std::string text) const noexcept {
  constexpr std::size_t most_kinds = 100, kind_size = 200;
  constexpr std::uint64_t logged_in_full = 10;
  std::string key(kind.substr(0, kind_size));
  std::erase_if(key, is_digit);
  std::unique_lock lock(mutex_);
  const Duration now =
      clock_ ? clock_->uptime() : std::chrono::steady_clock::now().time_since_epoch();
  const auto is_over = [&](const Flood& flood) {
    return now - flood.began >= std::chrono::minutes(1);
  };
  if (floods_.size() >= most_kinds && !floods_.contains(key)) {
    std::erase_if(floods_,
                  [&](const auto& old) { return is_over(old.second) && old.second.left_out == 0; });
    if (floods_.size() >= most_kinds) key.clear();  // All further kinds count as one.
  }
  Flood& flood = floods_[key];
  if (flood.lines == 0 || is_over(flood)) flood = {now, 0, flood.left_out, 10 * logged_in_full};
  if (++flood.lines == flood.next_logged) {
    flood.next_logged *= 10;
  } else if (flood.lines > logged_in_full) {
    ++flood.left_out;
    flood.level = level;
    flood.last_left_out = std::move(text);
    return;
  }
  text = with_count(std::move(text), std::exchange(flood.left_out, 0));
  if (flood.lines == logged_in_full) text += " (more such lines this minute are only counted)";
  lock.unlock();
  log(level, text);
}

void Reporter::flush() const noexcept {
  std::unique_lock lock(mutex_);
  auto floods = std::exchange(floods_, {});
  lock.unlock();
  for (auto& [kind, flood] : floods) {
    if (flood.left_out != 0)
      log(flood.level, with_count(std::move(flood.last_left_out), flood.left_out - 1));
  }
}

}  // namespace mainspring::detail
