#pragma once

#include "model/diagnostics.hpp"
#include "model/source.hpp"
#include "scan/overlay.hpp"

#include <clang-c/Index.h>

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

/// Small owners and conveniences over libclang's C API.
namespace mainspring::codegen {

/// Disposes of `text`.
std::string take(CXString text);

inline CXCursorKind kind_of(CXCursor cursor) { return clang_getCursorKind(cursor); }
inline std::string name_of(CXCursor cursor) { return take(clang_getCursorSpelling(cursor)); }
/// The same for every declaration of one entity.
inline std::string id_of(CXCursor cursor) { return take(clang_getCursorUSR(cursor)); }
inline bool is_null(CXCursor cursor) { return clang_Cursor_isNull(cursor) != 0; }

std::vector<CXCursor> children_of(CXCursor cursor);
/// Those that are types.
std::vector<CXType> template_arguments(CXType type);
std::vector<CXCursor> parameters_of(CXCursor function);
bool has_child(CXCursor cursor, CXCursorKind kind);
/// A class, struct or union, or a template of one.
bool is_class(CXCursor cursor);
/// A namespace or an `extern "C"` block.
bool is_namespace(CXCursor cursor);
/// "shop::Orders", without inline or unnamed namespaces and without template arguments.
std::string qualified_name(CXCursor cursor);
/// The definition that holds a class's members, or null. libclang shows nothing inside an
/// instantiation, so for one this is its template.
CXCursor body_of(CXCursor declaration);

struct ClangError {
  /// Where the text was written, which for a macro is its definition.
  Place spelt_at;
  Diagnostic diagnostic;
};

struct IncludedFile {
  std::string path;
  bool is_system;
};

/// One parse, with function bodies skipped. Places refer to the files as the user wrote them.
class TranslationUnit {
 public:
  enum class Purpose { scan, precompile };

  /// Throws Error if libclang gives no result at all.
  TranslationUnit(const std::string& path, std::span<const std::string> flags, Purpose purpose,
                  Overlay& overlay, Sources& sources);

  [[nodiscard]] CXCursor root() const { return clang_getTranslationUnitCursor(unit_.get()); }
  [[nodiscard]] std::vector<ClangError> errors() const;
  /// The main file too, but nothing that was precompiled.
  [[nodiscard]] std::vector<IncludedFile> included_files() const;
  /// What conditionals left out of a file, in order.
  [[nodiscard]] std::vector<Place> skipped(const Source& source) const;
  [[nodiscard]] bool save(const std::string& path) const;

  /// For text from a macro, these give the macro's use.
  [[nodiscard]] Place place_of(CXSourceLocation location) const;
  [[nodiscard]] Place name_place(CXCursor cursor) const;
  [[nodiscard]] Place extent_of(CXCursor cursor) const;

 private:
  [[nodiscard]] Place place_in(CXFile file, std::size_t offset) const;

  struct Dispose {
    void operator()(void* index) const { clang_disposeIndex(index); }
    void operator()(CXTranslationUnit unit) const { clang_disposeTranslationUnit(unit); }
  };

  const Overlay* overlay_;
  Sources* sources_;
  std::unique_ptr<void, Dispose> index_;
  std::unique_ptr<CXTranslationUnitImpl, Dispose> unit_;
  mutable std::unordered_map<CXFile, const Source*> source_of_;
};

}  // namespace mainspring::codegen
