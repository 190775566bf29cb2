#pragma once

#include <mainspring/error.hpp>
#include <mainspring/time.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mainspring {

namespace detail {
class Document;
struct ConfigAccess;
}  // namespace detail

/// Settings for an App and values for placeholders, from a file, from code or from both. A value
/// whose copies share the file's contents; its const members may be called from any thread.
class Config {
 public:
  /// A few values for placeholders, by key: `{{"poll.rate", "5s"}}`, or a map of strings.
  class Overrides {
   public:
    Overrides() noexcept;
    Overrides(std::initializer_list<std::pair<std::string_view, std::string_view>> values);
    template <class Map, class = typename Map::mapped_type>
    Overrides(const Map& values) {
      for (const auto& [key, value] : values) set(key, value);
    }

    void set(std::string_view key, std::string_view value);
    /// Null if there is none.
    [[nodiscard]] const std::string* find(std::string_view key) const noexcept;

   private:
    struct Entry {
      std::string key, value;
    };
    std::vector<Entry> entries_;
  };

  /// No settings. Placeholders still see the environment.
  Config() noexcept = default;

  /// Reads TOML, or Spring's `task:` XML if the name ends in ".xml". Throws Error, with file and
  /// line, if the file cannot be read or has a key that is unknown. Values may hold placeholders,
  /// so they are checked when an App takes the Config.
  static Config load(const std::string& path);

  /// Sets or replaces one value. A key under `app.`, `executors.`, `jobs.`, `calls.`, `calendars.`
  /// or `admin.` is that setting ("executors.mail.max_size"); any other is a value for
  /// placeholders, and `values.` before it says so outright. Throws Error for a setting that is
  /// unknown.
  Config& set(std::string_view key, std::string_view value);

  template <std::integral T>
  Config& set(std::string_view key, T value) {
    if constexpr (std::same_as<T, bool>) {
      return put(key, value);
    } else {
      if (!std::in_range<std::int64_t>(value)) return set(key, std::to_string(value));
      return put(key, static_cast<std::int64_t>(value));
    }
  }

  template <class Rep, class Period>
  Config& set(std::string_view key, std::chrono::duration<Rep, Period> value) {
    const std::chrono::duration<double> rough = value;
    if (!(std::chrono::abs(rough) <= max_duration)) {
      throw Error(std::string(key) + ": a duration can be at most 50 years");
    }
    return put(key, std::chrono::round<Duration>(value));
  }

  /// Reads the file again, and keeps what was `set`. Throws as `load` does.
  [[nodiscard]] Config reloaded() const;

  /// The value or setting with this key, as text, with its placeholders unfilled.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;

  /// Fills each `${key}` and `${key:default}` from `overrides`, then this configuration, then the
  /// environment, where `poll.rate` is also found as `POLL_RATE`. `$${` stands for a literal `${`.
  /// Throws Error, naming the key.
  [[nodiscard]] std::string resolve(std::string_view text, const Overrides& overrides = {}) const;

 private:
  friend struct detail::ConfigAccess;
  struct SetValues;

  template <class T>
  Config& put(std::string_view key, T value);

  std::shared_ptr<const detail::Document> file_;
  /// Null until the first `set`. Copies share it until one of them changes it.
  std::shared_ptr<SetValues> set_;
};

}  // namespace mainspring
