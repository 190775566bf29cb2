#include "model/source.hpp"

#include <mainspring/error.hpp>
#include "base/text_file.hpp"
#include "model/files.hpp"

#include <algorithm>
#include <format>

namespace mainspring::codegen {

Source::Source(std::string path, std::string text)
    : path_(std::move(path)),
      text_(std::move(text)),
      mark_size_(text_.size() - without_byte_order_mark(text_).size()) {
  text_.erase(0, mark_size_);
}

Source::Line Source::line_at(std::size_t offset) const {
  if (line_starts_.empty()) line_starts_ = detail::line_starts_in(text_);
  const auto next = std::upper_bound(line_starts_.begin(), line_starts_.end(), offset);
  const std::size_t start = *std::prev(next);
  std::string_view line = text().substr(0, next == line_starts_.end() ? text_.size() : *next);
  line.remove_prefix(start);
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  return {static_cast<int>(next - line_starts_.begin()), start, line};
}

std::string_view Place::text() const {
  if (source == nullptr || offset > source->text().size()) return {};
  return source->text().substr(offset, length);
}

int Place::line() const { return source != nullptr ? source->line_at(offset).number : 0; }

int Place::column() const {
  return source != nullptr ? static_cast<int>(offset - source->line_at(offset).offset) + 1 : 0;
}

std::string Place::where() const {
  return source != nullptr ? std::format("{}:{}:{}", source->path(), line(), column())
                           : "mainspring";
}

const Source& Sources::load(const std::string& path) {
  const auto status = file_status(path);
  if (!status) throw Error(std::format("cannot read '{}': there is no such file", path));
  const std::pair identity(status->device, status->inode);
  if (const auto known = by_identity_.find(identity); known != by_identity_.end()) {
    return known->second;
  }
  return by_identity_.try_emplace(identity, path, read_file(path)).first->second;
}

}  // namespace mainspring::codegen
