#include "model/diagnostics.hpp"

#include <algorithm>
#include <format>
#include <set>

namespace mainspring::codegen {
namespace {

constexpr std::size_t widest_context = 160;

// As wide on a terminal as `text`. From U+3000 on, nearly every character takes two cells.
std::string filler(std::string_view text, char fill) {
  std::string result;
  for (const char byte : text) {
    if (continues_character(byte)) continue;
    result.append(static_cast<unsigned char>(byte) >= 0xE3 ? 2 : 1, byte == '\t' ? byte : fill);
  }
  return result;
}

std::string render_one(const Place& place, std::string_view kind, std::string_view message) {
  std::string text = std::format("{}: {}: {}\n", place.where(), kind, message);
  if (place.source == nullptr) return text;
  const Source::Line line = place.source->line_at(place.offset);
  return text + underline(line.text, place.offset - line.offset, place.length,
                          std::format("{:5} | ", line.number), "      | ");
}

}  // namespace

std::string underline(std::string_view line, std::size_t offset, std::size_t length,
                      std::string_view margin, std::string_view caret_margin) {
  offset = std::min(offset, line.size());
  std::size_t from = offset - std::min(offset, widest_context);
  std::size_t to = std::min(line.size(), offset + widest_context);
  while (from < offset && continues_character(line[from])) ++from;
  while (to > offset && to < line.size() && continues_character(line[to])) --to;
  const std::string marks = filler(line.substr(offset, std::min(length, to - offset)), '~');
  return std::format("{}{}\n{}{}^{}\n", margin, line.substr(from, to - from), caret_margin,
                     filler(line.substr(from, offset - from), ' '),
                     marks.empty() ? marks : marks.substr(1));
}

Diagnostic& Diagnostic::note(Place at, std::string text) {
  notes.push_back({at, std::move(text)});
  return *this;
}

Diagnostic& Diagnostic::fix(std::string_view advice, std::string_view code) {
  return note(std::format("{}:\n          {}", advice, code));
}

Diagnostic& Diagnostics::error(Place place, std::string message) {
  return all_.emplace_back(Diagnostic{Diagnostic::Severity::error, place, std::move(message)});
}

Diagnostic& Diagnostics::warning(Place place, std::string message) {
  return all_.emplace_back(Diagnostic{Diagnostic::Severity::warning, place, std::move(message)});
}

bool Diagnostics::failed() const {
  return std::ranges::contains(all_, Diagnostic::Severity::error, &Diagnostic::severity);
}

std::string Diagnostics::render() const {
  std::string text;
  std::set<std::string> shown;  // A base's fault is found again in each derived class.
  for (const Diagnostic& diagnostic : all_) {
    const bool error = diagnostic.severity == Diagnostic::Severity::error;
    std::string head =
        render_one(diagnostic.place, error ? "error" : "warning", diagnostic.message);
    if (!shown.insert(head).second) continue;
    text += head;
    for (const auto& [place, note] : diagnostic.notes) {
      text += place.source != nullptr ? render_one(place, "note", note)
                                      : std::format("  note: {}\n", note);
    }
  }
  return text;
}

}  // namespace mainspring::codegen
