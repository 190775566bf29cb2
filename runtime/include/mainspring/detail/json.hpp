#pragma once

#include <mainspring/reflect.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

/// The JSON in which durable calls are stored; docs/reflection.md describes it. One thread at a
/// time.
namespace mainspring::reflect::detail {

/// How deeply arrays and objects may nest.
inline constexpr int max_json_depth = 256;

struct Enumerator {
  std::string_view name;
  /// Modulo 2 to the 64th.
  std::uint64_t value;
};

/// The length of a duration's tick, in seconds.
struct Period {
  std::intmax_t numerator;
  std::intmax_t denominator;
};

/// Writes valid UTF-8 without NUL. Throws Error past `max_json_depth`.
class JsonWriter {
 public:
  void null();
  void boolean(bool value);
  void integer(std::int64_t value);
  void integer(std::uint64_t value);
  /// Any bytes. Those that are not text become `{"bytes":"hex"}`.
  void string(std::string_view value);

  void begin_array() { open('['); }
  void end_array() { close(']'); }
  void begin_object() { open('{'); }
  /// Comes before each value of an object.
  JsonWriter& key(std::string_view name);
  void end_object() { close('}'); }

  [[nodiscard]] std::string take() && { return std::move(text_); }

 private:
  void append(std::string_view value);
  void open(char bracket);
  void close(char bracket);

  std::string text_;
  int depth_ = 0;
};

/// One value of a JsonDocument, which must outlive it, as must the reader that it came from.
/// Every member throws DecodeError, with the path to the value, if that is not what it asks for.
class JsonReader {
 public:
  [[nodiscard]] bool is_null() const noexcept;
  [[nodiscard]] bool is_string() const noexcept;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] std::uint64_t integer(std::uint64_t least, std::uint64_t most) const;
  [[nodiscard]] std::string string() const;
  /// A string's text, or an integer's.
  [[nodiscard]] std::string number_text() const;

  [[nodiscard]] std::size_t size() const;
  void require_size(std::size_t wanted) const;
  [[nodiscard]] JsonReader element(std::size_t index) const;
  /// Refuses an object with any other field.
  void require_fields(std::span<const std::string_view> names) const;
  [[nodiscard]] bool has_field(std::string_view name) const;
  [[nodiscard]] JsonReader field(std::string_view name) const;

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  friend class JsonDocument;
  JsonReader(const void* value, const JsonReader* parent, std::string_view name,
             std::size_t index) noexcept
      : value_(value), parent_(parent), name_(name), index_(index) {}

  [[nodiscard]] std::string path() const;
  [[noreturn]] void fail_to_be(std::string_view wanted) const;

  const void* value_;
  const JsonReader* parent_;
  std::string_view name_;
  std::size_t index_;
};

class JsonDocument {
 public:
  /// Throws DecodeError.
  explicit JsonDocument(std::string_view text);
  [[nodiscard]] JsonReader root() const noexcept { return {value_.get(), nullptr, {}, 0}; }

 private:
  std::shared_ptr<const void> value_;
};

/// The shortest text that reads back exactly, or "NaN", "Infinity" or "-Infinity".
template <class Number>
std::string number_to_text(Number value);
/// `text` came from `from`, which takes the blame.
template <class Number>
Number number_from_text(std::string_view text, const JsonReader& from);

/// "ms", or "[1/3]s" for a period that has no name.
std::string unit_of(Period period);
/// The count in text such as "1500ms".
std::string count_in(const JsonReader& from, Period period);

/// RFC 3339 where that is exact, and otherwise the time since 1970 as a duration.
std::string instant_to_text(std::int64_t count, Period period);
std::int64_t read_instant(const JsonReader& from, Period period);

std::string date_to_text(std::chrono::year_month_day date);
std::chrono::year_month_day read_date(const JsonReader& from);

std::uint64_t read_enumerator(const JsonReader& from, std::span<const Enumerator> enumerators);

}  // namespace mainspring::reflect::detail
