#include "scan/accounting.hpp"

#include <format>
#include <map>
#include <utility>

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

// How the predefined macros start that differ between compilers, or by flags that the scan drops.
constexpr auto compiler_prefixes = std::to_array<std::string_view>(
    {"__clang",      "__llvm",      "__GNU",      "__GCC",       "__GXX",
     "__has_",       "__cpp_",      "__OPTIMIZE", "__NO_INLINE", "__SANITIZE",
     "__EXCEPTIONS", "__FAST_MATH", "_OPENMP",    "__AVX",       "__SSE",
     "__SSSE",       "__FMA",       "__BMI",      "__AES",       "__ARM_FEATURE"});

bool names_the_compiler(std::string_view macro) {
  const auto starts = [&](std::string_view prefix) { return macro.starts_with(prefix); };
  return macro != "__has_include" && std::ranges::any_of(compiler_prefixes, starts);
}

using Influences = std::map<std::string_view, Names>;

// All that `pending` influences, however indirectly.
std::set<std::string_view> reach(Names pending, Influences& influenced) {
  std::set<std::string_view> reached;
  while (!pending.empty()) {
    const std::string_view cause = pending.back();
    pending.pop_back();
    for (const std::string_view effect : influenced[cause]) {
      if (reached.insert(effect).second) pending.push_back(effect);
    }
  }
  return reached;
}

// Knows how macros depend on each other. That takes reading every file, so it waits to be asked.
class Macros {
 public:
  Macros(std::span<const std::string> files, Sources& sources) : files_(files), sources_(sources) {}

  bool depends_on_compiler(std::string_view macro) {
    if (names_the_compiler(macro)) return true;
    read();
    return by_compiler_.contains(macro);
  }

  /// `macros`, and those that use one of them.
  std::set<std::string_view> users_of(Names macros) {
    read();
    return reach(std::move(macros), used_by_);
  }

 private:
  void read() {
    Influences influenced;
    for (const std::string& path : std::exchange(files_, {})) {
      Conditions conditions;
      for (const Directive& directive : outline_of(sources_.load(path).text()).directives) {
        conditions.pass(directive);
        if (directive.name != "define" || directive.operands.empty()) continue;
        const std::string_view macro = directive.operands.front().text;
        for (const std::string_view cause : conditions.names()) influenced[cause].push_back(macro);
        for (const Token& cause : directive.operands) {
          if (cause.kind != Token::Kind::identifier) continue;
          influenced[cause.text].push_back(macro);
          used_by_[cause.text].push_back(macro);
        }
      }
    }
    Names causes;
    for (const auto& [cause, effects] : influenced) {
      if (names_the_compiler(cause)) causes.push_back(cause);
    }
    by_compiler_.merge(reach(std::move(causes), influenced));
  }

  /// Those not read yet.
  std::span<const std::string> files_;
  Sources& sources_;
  Influences used_by_;
  std::set<std::string_view> by_compiler_;
};

// Answers for places of one file, which must be asked about in order.
class FileWalk {
 public:
  FileWalk(const TranslationUnit& unit, const Source& source, const Outline& outline)
      : skipped_(unit.skipped(source)), directives_(outline.directives) {}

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

void check_skipped(const Place& place, const std::string& what, FileWalk& walk, Macros& macros,
                   Diagnostics& diagnostics) {
  for (const std::string_view macro : walk.conditions_at(place.offset)) {
    if (!macros.depends_on_compiler(macro)) continue;
    diagnostics
        .error(place, std::format("{} is under a condition on '{}', which depends on the compiler",
                                  what, macro))
        .note(
            "the scan reads the file as Clang does, and so would miss it; move it out of the "
            "conditional, or test a macro that the build defines");
    return;
  }
}

// The macros whose own text has an annotation.
Names annotating_macros(const Overlay& overlay) {
  Names names;
  for (const Overlay::Mark& mark : overlay.marks()) {
    if (!mark.site->in_macro || mark.kind != AttributeKind::own) continue;
    const std::vector<Directive>& directives = mark.outline->directives;
    const auto next =
        std::ranges::lower_bound(directives, mark.site->begin, {}, &Directive::offset);
    names.push_back(std::prev(next)->operands.front().text);
  }
  return names;
}

void account_for_macro_uses(const TranslationUnit& unit, const Source& source,
                            const Names& annotating, Macros& macros, Diagnostics& diagnostics) {
  const Outline outline = outline_of(source.text());
  FileWalk walk(unit, source, outline);
  std::optional<std::set<std::string_view>> names;
  bool in_directive = false;
  for (const Token& token : tokenise(source.text())) {
    if (token.kind == Token::Kind::directive_start) in_directive = true;
    if (token.kind == Token::Kind::directive_end) in_directive = false;
    if (in_directive || token.kind != Token::Kind::identifier || !walk.is_skipped(token.offset)) {
      continue;
    }
    if (!names) names = macros.users_of(annotating);
    if (!names->contains(token.text)) continue;
    check_skipped({&source, token.offset, token.text.size()},
                  std::format("the annotation in '{}'", token.text), walk, macros, diagnostics);
  }
}

}  // namespace

void report_misplaced(const Overlay::Mark& mark, const Place& place, const Overlay& overlay,
                      Diagnostics& diagnostics) {
  const std::string& name = mark.site->name;
  if (mark.site->is_malformed) {
    diagnostics.error(place, std::format("the list that holds [[{}]] is malformed", name))
        .note("close each bracket, and part arguments and attributes with commas");
  } else if (mark.kind == AttributeKind::own) {
    diagnostics.error(place, std::format("[[{}]] belongs to no declaration here", name))
        .note(std::format("it goes at the very start of a member's declaration, as in '[[{0}]] "
                          "virtual void f();', or after the keyword, as in 'class [[{0}]] C'",
                          name))
        .note("a class inside a function cannot be annotated");
  } else if (!mark.site->in_macro && !may_be_macro(name)) {
    // A name in capitals is taken for a macro, such as one for [[likely]] in a function's body.
    diagnostics.error(place, describe_unknown(name, overlay.user_namespaces()));
  }
}

void account_for_marks(const TranslationUnit& unit, const Overlay& overlay,
                       const std::set<std::size_t>& attached,
                       const std::set<const Source*>& relevant,
                       std::span<const std::string> files_read, Sources& sources,
                       Diagnostics& diagnostics) {
  Macros macros(files_read, sources);
  std::map<const Source*, FileWalk> walks;
  for (std::size_t i = 0; i < overlay.marks().size(); ++i) {
    const Overlay::Mark& mark = overlay.marks()[i];
    if (attached.contains(i) || (!mark.site->in_macro && !relevant.contains(mark.source))) continue;
    FileWalk& walk =
        walks.try_emplace(mark.source, unit, *mark.source, *mark.outline).first->second;
    if (!walk.is_skipped(mark.site->begin)) {
      if (!mark.site->in_macro || mark.site->is_malformed) {
        report_misplaced(mark, mark.place(), overlay, diagnostics);
      }
      continue;
    }
    if (mark.kind == AttributeKind::unknown) continue;
    check_skipped(mark.place(), std::format("[[{}]]", mark.site->name), walk, macros, diagnostics);
  }
  const Names annotating = annotating_macros(overlay);
  if (annotating.empty()) return;
  for (const Source* source : relevant) {
    if (source != nullptr) account_for_macro_uses(unit, *source, annotating, macros, diagnostics);
  }
}

}  // namespace mainspring::codegen
