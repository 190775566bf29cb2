#pragma once

#include "model/source.hpp"
#include "scan/outline.hpp"

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mainspring::codegen {

/// A file as Clang is shown it.
class RespeltFile {
 public:
  explicit RespeltFile(const Source& source) : source_(&source) {}

  /// Puts `text` in place of `length` bytes of the original.
  void edit(std::size_t offset, std::size_t length, std::string text);
  void prepend(std::string text) { edits_.insert(edits_.begin(), {0, 0, std::move(text)}); }
  /// Applies the edits. What follows describes the text that this last returned.
  const std::string& render();

  /// Where an offset of the rendered text came from.
  [[nodiscard]] std::size_t original(std::size_t offset) const;

 private:
  struct Edit {
    std::size_t offset;
    std::size_t length;
    std::string text;
  };
  struct Shift {
    std::size_t rendered_begin;
    std::size_t rendered_end;
    std::size_t original_begin;
    std::size_t original_end;
  };

  const Source* source_;
  /// By offset, and then as they were made.
  std::vector<Edit> edits_;
  std::vector<Shift> shifts_;
  std::string rendered_;
};

/// Clang drops attributes that it does not know, so each is respelt as `clang::annotate` around a
/// string of its own text. Clang then does the preprocessing, and says what each one belongs to.
class Overlay {
 public:
  /// The flags that the respelt text needs.
  static constexpr std::array<const char*, 2> flags{
      "-DMAINSPRING_QUOTE_(...)=#__VA_ARGS__",
      "-DMAINSPRING_TEXT_(...)=MAINSPRING_QUOTE_(__VA_ARGS__)"};

  explicit Overlay(std::vector<std::string> user_namespaces)
      : user_namespaces_(std::move(user_namespaces)) {}

  struct Mark {
    const Source* source;
    /// That of `source`, which holds `site`.
    std::shared_ptr<const Outline> outline;
    const Site* site;
    AttributeKind kind;

    [[nodiscard]] Place place() const { return {source, site->begin, site->end - site->begin}; }
  };

  struct Label {
    /// An index into `marks()`.
    std::size_t mark;
    /// The attribute, with its macros expanded.
    std::string_view text;
  };

  /// Respells the attributes of a file that is new. Returns whether it did.
  bool add(const Source& source, bool is_system);
  [[nodiscard]] bool has_attributes(std::string_view system_header) const;

  /// The file, which need have no attribute, for further edits.
  RespeltFile& open(const Source& source);
  [[nodiscard]] const RespeltFile* find(const Source* source) const;
  [[nodiscard]] std::map<const Source*, RespeltFile>& files() { return files_; }

  [[nodiscard]] const std::vector<Mark>& marks() const { return marks_; }
  /// The mark whose text holds `place`, or null.
  [[nodiscard]] const Mark* mark_at(const Place& place) const;
  /// Nothing for a `clang::annotate` of the user's own.
  [[nodiscard]] std::optional<Label> read_label(std::string_view annotation) const;
  [[nodiscard]] const std::vector<std::string>& user_namespaces() const { return user_namespaces_; }

 private:
  [[nodiscard]] bool wants(const Site& site, bool is_system) const;

  std::vector<std::string> user_namespaces_;
  std::map<const Source*, RespeltFile> files_;
  /// Also the files that were looked at and left alone.
  std::set<const Source*> seen_;
  std::vector<Mark> marks_;
};

}  // namespace mainspring::codegen
