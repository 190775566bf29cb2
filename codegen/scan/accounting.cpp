#include "scan/accounting.hpp"

#include <fmt/core.h>

#include <map>

namespace mainspring::codegen {
namespace {

using Names = std::vector<std::string_view>;

// Follows a file's conditionals, to tell which macros decide whether a line is compiled.
class Conditions {
 public:
  void pass(const Directive& directive) {
    if (directive.name == "endif" && !starts_.empty()) {
      names_.resize(starts_.back());
      starts_.pop_back();
    }
    if (directive.opens_conditional()) starts_.push_back(names_.size());
    if (directive.opens_conditional() || directive.name.starts_with("elif")) {
      for (const Token& token : directive.operands) {
        if (token.kind == Token::Kind::identifier && !token.is("defined")) {
          names_.push_back(token.text);
        }
      }
    }
  }

  [[nodiscard]] const Names& names() const { return names_; }

 private:
  Names names_;
  std::vector<std::size_t> starts_;
};

bool names_the_compiler(std::string_view macro) {
  return macro.starts_with("__clang") || macro.starts_with("__GNU") || macro.starts_with("__GCC") ||
         macro == "__llvm__" || (macro.starts_with("__has_") && macro != "__has_include");
}

// Knows the macros whose definition depends, however indirectly, on which compiler reads them.
class CompilerMacros {
 public:
  CompilerMacros(std::span<const std::string> files, Sources& sources)
      : files_(files), sources_(sources) {}

  bool holds(std::string_view macro) {
    if (names_the_compiler(macro)) return true;
    if (!derived_) derive();
    return derived_->contains(macro);
  }

 private:
  void derive() {
    std::map<std::string_view, Names> influenced;
    for (const std::string& path : files_) {
      Conditions conditions;
      for (const Directive& directive : outline_of(sources_.load(path).text()).directives) {
        conditions.pass(directive);
        if (directive.name != "define" || directive.operands.empty()) continue;
        const std::string_view macro = directive.operands.front().text;
        for (const std::string_view cause : conditions.names()) influenced[cause].push_back(macro);
        for (const Token& cause : directive.operands) {
          if (cause.kind == Token::Kind::identifier) influenced[cause.text].push_back(macro);
        }
      }
    }
    Names pending;
    for (const auto& [cause, effects] : influenced) {
      if (names_the_compiler(cause)) pending.push_back(cause);
    }
    derived_.emplace();
    while (!pending.empty()) {
      const std::string_view cause = pending.back();
      pending.pop_back();
      for (const std::string_view effect : influenced[cause]) {
        if (derived_->insert(effect).second) pending.push_back(effect);
      }
    }
  }

  std::span<const std::string> files_;
  Sources& sources_;
  std::optional<std::set<std::string_view>> derived_;
};

// Answers for places of one file, which must be asked about in order.
class FileWalk {
 public:
  FileWalk(const TranslationUnit& unit, const RespeltFile& file)
      : skipped_(unit.skipped(file.source())), directives_(file.outline().directives) {}

  bool is_skipped(std::size_t offset) {
    while (next_ < skipped_.size() && skipped_[next_].offset + skipped_[next_].length <= offset) {
      ++next_;
    }
    return next_ < skipped_.size() && skipped_[next_].offset <= offset;
  }

  const Names& conditions_at(std::size_t offset) {
    for (; !directives_.empty() && directives_.front().offset < offset;
         directives_ = directives_.subspan(1)) {
      conditions_.pass(directives_.front());
    }
    return conditions_.names();
  }

 private:
  std::vector<Place> skipped_;
  std::size_t next_ = 0;
  std::span<const Directive> directives_;
  Conditions conditions_;
};

}  // namespace

void report_misplaced(const Overlay::Mark& mark, const Place& place, const Overlay& overlay,
                      Diagnostics& diagnostics) {
  const std::string& name = mark.site->name;
  if (mark.kind == AttributeKind::own) {
    diagnostics.error(place, fmt::format("[[{}]] belongs to no declaration here", name))
        .note(fmt::format("it goes at the very start of a member's declaration, as in '[[{0}]] "
                          "virtual void f();', or after the keyword, as in 'class [[{0}]] C'",
                          name))
        .note("a class inside a function cannot be annotated");
  } else if (!mark.site->in_macro &&
             name.find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos) {
    // A name in capitals is taken for a macro, such as one for [[likely]] in a function's body.
    diagnostics.error(place, describe_unknown(name, overlay.user_namespaces()));
  }
}

void account_for_marks(const TranslationUnit& unit, const Overlay& overlay,
                       const std::set<std::size_t>& attached,
                       const std::set<const Source*>& relevant,
                       std::span<const std::string> files_read, Sources& sources,
                       Diagnostics& diagnostics) {
  CompilerMacros compiler_macros(files_read, sources);
  std::map<const Source*, FileWalk> walks;
  for (std::size_t i = 0; i < overlay.marks().size(); ++i) {
    const Overlay::Mark& mark = overlay.marks()[i];
    if (attached.contains(i) || (!mark.site->in_macro && !relevant.contains(mark.source))) continue;
    FileWalk& walk = walks.try_emplace(mark.source, unit, *overlay.find(mark.source)).first->second;
    if (!walk.is_skipped(mark.site->begin)) {
      if (!mark.site->in_macro) report_misplaced(mark, mark.place(), overlay, diagnostics);
      continue;
    }
    if (mark.kind == AttributeKind::unknown) continue;
    for (const std::string_view macro : walk.conditions_at(mark.site->begin)) {
      if (!compiler_macros.holds(macro)) continue;
      diagnostics
          .error(mark.place(),
                 fmt::format("[[{}]] is under a condition on '{}', which depends on the compiler",
                             mark.site->name, macro))
          .note(
              "the scan reads the file as Clang does, and so would miss it; move it out of the "
              "conditional, or test a macro that the build defines");
      break;
    }
  }
}

}  // namespace mainspring::codegen
