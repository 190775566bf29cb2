#pragma once

#include "base/text.hpp"

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mainspring::codegen {

/// A file as the user wrote it, less its byte-order mark.
class Source {
 public:
  Source(std::string path, std::string text);

  struct Line {
    int number;
    std::size_t offset;
    std::string_view text;
  };

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  /// The bytes that the file has before `text()`.
  [[nodiscard]] std::size_t mark_size() const { return mark_size_; }
  [[nodiscard]] Line line_at(std::size_t offset) const;

 private:
  std::string path_;
  std::string text_;
  std::size_t mark_size_ = 0;
  mutable std::vector<std::size_t> line_starts_;
};

/// A stretch of a Source, which must outlive it. The default is nowhere.
struct Place {
  const Source* source = nullptr;
  std::size_t offset = 0;
  std::size_t length = 0;

  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] int line() const;
  [[nodiscard]] int column() const;
  /// "file:line:col".
  [[nodiscard]] std::string where() const;

  friend bool operator==(const Place&, const Place&) = default;
};

/// Reads each file once, by whatever paths it is reached.
class Sources {
 public:
  /// Throws Error.
  const Source& load(const std::string& path);

 private:
  std::map<std::pair<std::uint64_t, std::uint64_t>, Source> by_identity_;
};

using detail::continues_character, detail::join_with;
using detail::without_byte_order_mark;

}  // namespace mainspring::codegen
