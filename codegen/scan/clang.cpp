#include "scan/clang.hpp"

#include <mainspring/error.hpp>
#include "model/files.hpp"

#include <algorithm>
#include <format>

namespace mainspring::codegen {

std::string take(CXString text) {
  const char* characters = clang_getCString(text);
  std::string result = characters != nullptr ? characters : "";
  clang_disposeString(text);
  return result;
}

std::vector<CXType> template_arguments(CXType type) {
  std::vector<CXType> arguments;
  for (int i = 0; i < clang_Type_getNumTemplateArguments(type); ++i) {
    const CXType argument = clang_Type_getTemplateArgumentAsType(type, static_cast<unsigned>(i));
    if (argument.kind != CXType_Invalid) arguments.push_back(argument);
  }
  return arguments;
}

std::vector<CXCursor> children_of(CXCursor cursor) {
  std::vector<CXCursor> children;
  clang_visitChildren(
      cursor,
      [](CXCursor child, CXCursor, CXClientData list) {
        if (clang_isPreprocessing(kind_of(child)) == 0) {
          static_cast<std::vector<CXCursor>*>(list)->push_back(child);
        }
        return CXChildVisit_Continue;
      },
      &children);
  return children;
}

// Its children also hold the parameters in its result type, but a template has nothing better.
std::vector<CXCursor> parameters_of(CXCursor function) {
  std::vector<CXCursor> parameters;
  if (kind_of(function) == CXCursor_FunctionTemplate) {
    parameters = children_of(function);
    std::erase_if(parameters, [](CXCursor child) { return kind_of(child) != CXCursor_ParmDecl; });
  }
  for (int i = 0; i < clang_Cursor_getNumArguments(function); ++i) {
    parameters.push_back(clang_Cursor_getArgument(function, static_cast<unsigned>(i)));
  }
  return parameters;
}

bool has_child(CXCursor cursor, CXCursorKind kind) {
  const std::vector<CXCursor> children = children_of(cursor);
  return std::ranges::contains(children, kind, clang_getCursorKind);
}

bool is_class(CXCursor cursor) {
  const CXCursorKind kind = kind_of(cursor);
  return kind == CXCursor_ClassDecl || kind == CXCursor_StructDecl || kind == CXCursor_UnionDecl ||
         kind == CXCursor_ClassTemplate || kind == CXCursor_ClassTemplatePartialSpecialization;
}

bool is_namespace(CXCursor cursor) {
  return kind_of(cursor) == CXCursor_Namespace || kind_of(cursor) == CXCursor_LinkageSpec;
}

std::string qualified_name(CXCursor cursor) {
  std::string name = name_of(cursor);
  for (CXCursor scope = clang_getCursorSemanticParent(cursor);
       clang_isDeclaration(kind_of(scope)) != 0; scope = clang_getCursorSemanticParent(scope)) {
    const std::string part = name_of(scope);
    if (!part.empty() && clang_Cursor_isInlineNamespace(scope) == 0) name.insert(0, part + "::");
  }
  return name;
}

CXCursor body_of(CXCursor declaration) {
  const CXCursor definition = clang_getCursorDefinition(declaration);
  const CXCursor pattern = clang_getSpecializedCursorTemplate(declaration);
  if (is_null(pattern)) return definition;
  if (!is_null(definition)) {
    for (const CXCursor child : children_of(definition)) {
      const CXCursorKind kind = kind_of(child);
      if (clang_isDeclaration(kind) != 0 || kind == CXCursor_CXXBaseSpecifier) return definition;
    }
    // An empty explicit specialisation ends in a brace, in a place of its own.
    const CXCursor primary = clang_getCursorDefinition(pattern);
    const auto end_of = [](CXCursor c) { return clang_getRangeEnd(clang_getCursorExtent(c)); };
    if (clang_equalLocations(end_of(definition), end_of(primary)) == 0 &&
        take(clang_getCursorPrettyPrinted(definition, nullptr)).ends_with("{\n}")) {
      return definition;
    }
  }
  return body_of(pattern);
}

TranslationUnit::TranslationUnit(const std::string& path, std::span<const std::string> flags,
                                 Purpose purpose, Overlay& overlay, Sources& sources)
    : overlay_(&overlay),
      sources_(&sources),
      index_(clang_createIndex(/*excludeDeclarationsFromPCH=*/1, /*displayDiagnostics=*/0)) {
  std::vector<const char*> arguments{"-xc++-header", "-Wno-everything", "-fno-spell-checking"};
  arguments.insert(arguments.end(), Overlay::flags.begin(), Overlay::flags.end());
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());

  // `skipped` needs the preprocessing record, which a precompiled header must then have too.
  unsigned options = CXTranslationUnit_SkipFunctionBodies | CXTranslationUnit_Incomplete |
                     CXTranslationUnit_DetailedPreprocessingRecord;
  std::vector<CXUnsavedFile> unsaved;
  if (purpose == Purpose::precompile) {
    options |= CXTranslationUnit_ForSerialization;
  } else {
    for (auto& [source, file] : overlay.files()) {
      const std::string& text = file.render();
      unsaved.push_back({source->path().c_str(), text.data(), text.size()});
    }
  }

  const CXErrorCode code = clang_parseTranslationUnit2(
      index_.get(), path.c_str(), arguments.data(), static_cast<int>(arguments.size()),
      unsaved.data(), static_cast<unsigned>(unsaved.size()), options, std::out_ptr(unit_));
  if (code == CXError_Success) return;
  throw Error(std::format("libclang {} '{}' with the flags {}",
                          code == CXError_Crashed ? "crashed on" : "refuses to parse", path,
                          join_with(flags, " ")));
}

std::vector<ClangError> TranslationUnit::errors() const {
  const auto place = [&](CXDiagnostic d) { return place_of(clang_getDiagnosticLocation(d)); };
  const auto text = [](CXDiagnostic d) { return take(clang_getDiagnosticSpelling(d)); };
  std::vector<ClangError> errors;
  CXDiagnosticSet all = clang_getDiagnosticSetFromTU(unit_.get());
  for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(all); ++i) {
    CXDiagnostic found = clang_getDiagnosticInSet(all, i);
    if (clang_getDiagnosticSeverity(found) < CXDiagnostic_Error) continue;
    Diagnostic diagnostic{Diagnostic::Severity::error, place(found), text(found)};
    CXDiagnosticSet notes = clang_getChildDiagnostics(found);
    for (unsigned j = 0; j < clang_getNumDiagnosticsInSet(notes); ++j) {
      CXDiagnostic note = clang_getDiagnosticInSet(notes, j);
      diagnostic.note(place(note), text(note));
    }
    CXFile file = nullptr;
    unsigned offset = 0;
    clang_getSpellingLocation(clang_getDiagnosticLocation(found), &file, nullptr, nullptr, &offset);
    errors.push_back({place_in(file, offset), std::move(diagnostic)});
  }
  return errors;
}

std::vector<IncludedFile> TranslationUnit::included_files() const {
  std::vector<CXFile> files;
  clang_getInclusions(
      unit_.get(),
      [](CXFile file, CXSourceLocation*, unsigned, CXClientData list) {
        if (file != nullptr) static_cast<std::vector<CXFile>*>(list)->push_back(file);
      },
      &files);
  std::vector<IncludedFile> included;
  for (CXFile file : files) {
    const CXSourceLocation start = clang_getLocationForOffset(unit_.get(), file, 0);
    included.push_back(
        {take(clang_getFileName(file)), clang_Location_isInSystemHeader(start) != 0});
  }
  return included;
}

std::vector<Place> TranslationUnit::skipped(const Source& source) const {
  CXFile file = clang_getFile(unit_.get(), source.path().c_str());
  const std::unique_ptr<CXSourceRangeList, void (*)(CXSourceRangeList*)> list(
      clang_getSkippedRanges(unit_.get(), file), clang_disposeSourceRangeList);
  std::vector<Place> places;
  for (const CXSourceRange& range : std::span(list->ranges, list->count)) {
    const std::size_t begin = place_of(clang_getRangeStart(range)).offset;
    places.push_back({&source, begin, place_of(clang_getRangeEnd(range)).offset - begin});
  }
  return places;
}

bool TranslationUnit::save(const std::string& path) const {
  return clang_saveTranslationUnit(unit_.get(), path.c_str(), CXSaveTranslationUnit_None) ==
         CXSaveError_None;
}

Place TranslationUnit::place_in(CXFile file, std::size_t offset) const {
  if (file == nullptr) return {};
  const auto [entry, is_new] = source_of_.try_emplace(file, nullptr);
  if (is_new) {
    const std::string path = take(clang_getFileName(file));
    if (file_status(path)) entry->second = &sources_->load(path);
  }
  const Source* source = entry->second;
  if (source == nullptr) return {};
  const RespeltFile* respelt = overlay_->find(source);
  return {source,
          respelt != nullptr ? respelt->original(offset)
                             : offset - std::min(offset, source->mark_size()),
          1};
}

Place TranslationUnit::place_of(CXSourceLocation location) const {
  CXFile file = nullptr;
  unsigned offset = 0;
  clang_getExpansionLocation(location, &file, nullptr, nullptr, &offset);
  return place_in(file, offset);
}

Place TranslationUnit::name_place(CXCursor cursor) const {
  const Place start = place_of(clang_getCursorLocation(cursor));
  const std::string name = name_of(cursor);
  const Place whole{start.source, start.offset, name.size()};
  return whole.text() == name ? whole : start;
}

Place TranslationUnit::extent_of(CXCursor cursor) const {
  const CXSourceRange range = clang_getCursorExtent(cursor);
  Place place = place_of(clang_getRangeStart(range));
  const Place end = place_of(clang_getRangeEnd(range));
  if (end.source == place.source && end.offset > place.offset) {
    place.length = end.offset - place.offset;
  }
  return place;
}

}  // namespace mainspring::codegen
