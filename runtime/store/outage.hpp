#pragma once

#include "store/notifier.hpp"

#include <array>
#include <optional>

namespace mainspring::detail::store {

/// Whether the database is away. Logs when that begins and ends. Thread-safe.
class Outage {
 public:
  enum class Witness { dispatcher, lease };

  explicit Outage(Notifier& notifier) noexcept : notifier_(notifier) {}

  void begin(Witness witness, const std::string& cause) {
    if (!set(witness, cause)) return;
    notifier_.log(LogLevel::error, "stored jobs and calls wait for the database: " + cause);
  }
  void end(Witness witness) {
    if (set(witness, std::nullopt)) notifier_.log(LogLevel::info, "the database is back");
  }
  [[nodiscard]] std::optional<std::string> cause() const {
    const std::lock_guard lock(mutex_);
    return causes_[0] ? causes_[0] : causes_[1];
  }

 private:
  /// Returns whether the outage began or ended.
  bool set(Witness witness, std::optional<std::string> cause) {
    const std::lock_guard lock(mutex_);
    const bool was_away = causes_[0] || causes_[1];
    causes_[static_cast<std::size_t>(witness)] = std::move(cause);
    announce_progress();
    return was_away != (causes_[0] || causes_[1]);
  }

  Notifier& notifier_;
  mutable std::mutex mutex_;
  std::array<std::optional<std::string>, 2> causes_;
};

}  // namespace mainspring::detail::store
