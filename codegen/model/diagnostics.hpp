#pragma once

#include "model/source.hpp"

#include <deque>
#include <string>
#include <vector>

namespace mainspring::codegen {

struct Diagnostic {
  enum class Severity { warning, error };
  struct Note {
    Place place;
    std::string text;
  };

  Severity severity;
  Place place;
  std::string message;
  std::vector<Note> notes{};

  Diagnostic& note(std::string text) { return note({}, std::move(text)); }
  Diagnostic& note(Place at, std::string text);
  /// Shows the code as it should be.
  Diagnostic& fix(std::string_view advice, std::string_view code);
};

/// Everything that is wrong with an input, so that one run reports it all.
class Diagnostics {
 public:
  Diagnostic& error(Place place, std::string message);
  Diagnostic& warning(Place place, std::string message);
  void add(Diagnostic diagnostic) { all_.push_back(std::move(diagnostic)); }

  [[nodiscard]] const std::deque<Diagnostic>& all() const { return all_; }
  [[nodiscard]] bool failed() const;
  /// As a compiler prints them, each once.
  [[nodiscard]] std::string render() const;

 private:
  std::deque<Diagnostic> all_;
};

/// `line` and, under it, a caret at the given bytes. Each starts with its margin.
std::string underline(std::string_view line, std::size_t offset, std::size_t length,
                      std::string_view margin, std::string_view caret_margin);

}  // namespace mainspring::codegen
