#pragma once

#include <mainspring/error.hpp>
#include <mainspring/time.hpp>

#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

/// The text in which records are stored: numbers, each followed by a space. A string, vector or
/// optional is its size and then its content. A record `R` is the members that
/// `fields(Of<R> auto&)` ties.
namespace mainspring::detail::store {

template <class T, class Record>
concept Of = std::same_as<std::remove_const_t<T>, Record>;

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

/// Of a job's record, which is the largest.
inline constexpr std::size_t usual_size = 320;

/// Finds `fields` in this namespace, also for records from outside it.
struct Stored {};

class Encoder {
 public:
  std::string text;

  void put(Number auto value) {
    std::array<char, 24> digits{};
    char* end = std::to_chars(digits.begin(), digits.end(), static_cast<std::int64_t>(value)).ptr;
    *end++ = ' ';
    text.append(digits.data(), end);
  }
  void put(Duration value) { put(value.count()); }
  void put(TimePoint value) { put(value.time_since_epoch()); }
  void put(const std::string& value) {
    put(value.size());
    text.append(value).push_back(' ');
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }
  template <class Record>
  void put(const Record& record)
    requires std::is_class_v<Record>
  {
    std::apply([this](const auto&... field) { (this->put(field), ...); }, fields(record, Stored{}));
  }
};

class Decoder {
 public:
  explicit Decoder(std::string_view text) noexcept : rest_(text) {}

  template <Number T>
  void get(T& value) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    require(error == std::errc());
    take(static_cast<std::size_t>(end - rest_.data()));
    value = static_cast<T>(number);
  }
  void get(Duration& value) { value = Duration(next<Duration::rep>()); }
  void get(TimePoint& value) { value = TimePoint(next<Duration>()); }
  void get(std::string& value) { value = take(next<std::size_t>()); }
  template <class T>
  void get(std::optional<T>& value) {
    if (next<bool>()) value = next<T>();
  }
  template <class T>
  void get(std::vector<T>& values) {
    for (auto left = next<std::size_t>(); left != 0; --left) values.push_back(next<T>());
  }
  template <class Record>
  void get(Record& record)
    requires std::is_class_v<Record>
  {
    std::apply([this](auto&... field) { (this->get(field), ...); }, fields(record, Stored{}));
  }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  static void require(bool holds) {
    if (!holds) throw Error("its stored record is damaged", ErrorCode::other);
  }
  std::string_view take(std::size_t size) {
    require(size < rest_.size() && rest_[size] == ' ');
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size + 1);
    return taken;
  }

  std::string_view rest_;
};

template <class T>
std::string encode(const T& value) {
  Encoder encoder;
  encoder.text.reserve(usual_size);
  encoder.put(value);
  return std::move(encoder.text);
}

/// Throws Error.
template <class T>
T decode(std::string_view text) {
  return Decoder(text).next<T>();
}

}  // namespace mainspring::detail::store
