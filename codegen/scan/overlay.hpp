#pragma once

#include "model/source.hpp"
#include "scan/outline.hpp"

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace mainspring::codegen {

/// A file as Clang is shown it.
class RespeltFile {
 public:
  RespeltFile(const Source& source, Outline outline)
      : source_(&source), outline_(std::move(outline)) {}

  [[nodiscard]] const Source& source() const { return *source_; }
  [[nodiscard]] const Outline& outline() const { return outline_; }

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
  Outline outline_;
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
  Overlay(Overlay&&) = default;

  struct Mark {
    const Source* source;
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
  /// The files and their edits, without the marks.
  [[nodiscard]] Overlay copy_for_editing() const;
  [[nodiscard]] const RespeltFile* find(const Source* source) const;
  [[nodiscard]] std::deque<RespeltFile>& files() { return files_; }

  [[nodiscard]] const std::vector<Mark>& marks() const { return marks_; }
  /// The index of the mark whose text holds `place`.
  [[nodiscard]] std::optional<std::size_t> mark_at(const Place& place) const;
  /// Nothing for a `clang::annotate` of the user's own.
  [[nodiscard]] std::optional<Label> read_label(std::string_view annotation) const;
  [[nodiscard]] const std::vector<std::string>& user_namespaces() const { return user_namespaces_; }

 private:
  [[nodiscard]] bool wants(const Site& site, bool is_system) const;
  [[nodiscard]] std::optional<Outline> outline_if_wanted(std::string_view text,
                                                         bool is_system) const;

  std::vector<std::string> user_namespaces_;
  std::deque<RespeltFile> files_;
  /// Null for a file that was looked at and left alone.
  std::unordered_map<const Source*, RespeltFile*> seen_;
  std::vector<Mark> marks_;
  std::unordered_map<const Site*, std::size_t> mark_of_site_;
};

}  // namespace mainspring::codegen
