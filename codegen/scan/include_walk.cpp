#include "scan/include_walk.hpp"

#include "model/files.hpp"
#include "model/model.hpp"
#include "scan/outline.hpp"

#include <format>
#include <set>

namespace mainspring::codegen {
namespace {

using Directives = std::span<const Directive>;

constexpr std::string_view generated_suffix = ".mainspring.hpp";

Directives without_guard(Directives directives) {
  const bool guarded = directives.size() >= 3 && directives[0].name == "ifndef" &&
                       directives[1].name == "define" && directives.back().name == "endif" &&
                       directives[0].operands.size() == 1 && directives[1].operands.size() == 1 &&
                       directives[0].operands[0].is(directives[1].operands[0].text);
  // `#ifndef _GNU_SOURCE`, `#define`, `#endif` has the same look, but guards nothing.
  int depth = 0;
  for (const Directive& directive :
       guarded ? directives.first(directives.size() - 1) : Directives()) {
    depth += directive.opens_conditional() ? 1 : directive.name == "endif" ? -1 : 0;
    if (depth == 0) return directives;
  }
  return guarded ? directives.subspan(2, directives.size() - 3) : directives;
}

class Walker {
 public:
  Walker(const Source& input, const std::string& own_output, const Flags& flags, Sources& sources)
      : input_(input),
        own_output_(own_output),
        quote_folders_(flags.values_of("-iquote")),
        folders_(flags.values_of("-I")),
        sources_(sources) {}

  IncludeWalk run() && {
    visit(input_);
    return std::move(walk_);
  }

 private:
  void visit(const Source& source) {
    if (!visited_.insert(&source).second) return;
    walk_.project_files.push_back(&source);
    const Outline outline = outline_of(source.text());
    const Directives directives = without_guard(outline.directives);
    // A file that only defines one macro, unless it is defined, is configuration.
    if (directives.empty() && !outline.directives.empty()) is_hoisting_ = false;
    int depth = 0;
    for (const Directive& directive : directives) {
      if (directive.opens_conditional()) {
        ++depth;
      } else if (directive.name == "endif") {
        --depth;
      } else if (directive.name == "include") {
        include(source, directive, depth > 0);
      } else if (!is_harmless(directive)) {
        is_hoisting_ = false;
      }
    }
  }

  static bool is_harmless(const Directive& directive) {
    const std::vector<Token>& operands = directive.operands;
    if (directive.name == "pragma") {
      return !operands.empty() &&
             (operands[0].is("once") || (operands.size() > 1 && operands[1].is("diagnostic")));
    }
    // Libraries are configured by plain macros, not by those with parameters.
    if (directive.name == "define") {
      const auto opens_attribute = [](const Token& a, const Token& b) {
        return a.is("[") && b.is("[");
      };
      return operands.size() > 1 && operands[1].is("(") &&
             operands[1].offset == operands[0].end() &&
             std::adjacent_find(operands.begin(), operands.end(), opens_attribute) ==
                 operands.end();
    }
    return directive.name.starts_with("el") || directive.name == "error" ||
           directive.name == "warning";
  }

  void include(const Source& from, const Directive& directive, bool is_conditional) {
    const std::vector<Token>& operands = directive.operands;
    const bool is_named = !operands.empty() && operands[0].kind == Token::Kind::header_name &&
                          operands[0].text.size() > 2;
    if (!is_named || is_conditional) is_hoisting_ = false;
    if (!is_named) return;

    const std::string_view written = operands[0].text;
    const std::string name(written.substr(1, written.size() - 2));
    const Place place{&from, directive.offset, operands[0].end() - directive.offset};
    if (&from == &input_ && name_of(name) == own_output_) {
      if (!walk_.own_include) walk_.own_include = place;
      walk_.stand_ins.push_back({place, ""});
      is_hoisting_ = false;
    } else if (name.ends_with(generated_suffix)) {
      stand_in(name.substr(0, name.size() - generated_suffix.size()), place);
    } else if (const auto path = resolve(name, written.front() == '"', from)) {
      if (!is_conditional) visit(sources_.load(*path));
    } else {
      hoist(written);
    }
  }

  void stand_in(const std::string& stem, const Place& directive) {
    for (const char* extension : {".hpp", ".h", ".hh", ".hxx"}) {
      const auto path = resolve(stem + extension, true, *directive.source);
      if (!path) continue;
      constexpr std::string_view runtime = "<mainspring/mainspring.hpp>";
      walk_.stand_ins.push_back(
          {directive, std::format("#include \"{}{}\"\n#include {}", stem, extension, runtime)});
      visit(sources_.load(*path));
      return hoist(runtime);
    }
    is_hoisting_ = false;
  }

  void hoist(std::string_view written) {
    if (is_hoisting_ && !contains(walk_.system_includes, written)) {
      walk_.system_includes.emplace_back(written);
    }
  }

  [[nodiscard]] std::optional<std::string> resolve(const std::string& name, bool is_quoted,
                                                   const Source& from) const {
    if (name.starts_with("mainspring/")) return std::nullopt;
    std::vector<std::string> folders;
    if (is_quoted) {
      folders.push_back(folder_of(from.path()));
      folders.insert(folders.end(), quote_folders_.begin(), quote_folders_.end());
    }
    folders.insert(folders.end(), folders_.begin(), folders_.end());
    for (const std::string& folder : folders) {
      const std::string path = join_path(folder, name);
      if (!file_status(path)) continue;
      // pkg-config names installed libraries with -I too.
      const bool is_installed = folder.starts_with("/usr/") && !from.path().starts_with("/usr/");
      return is_installed && !is_quoted ? std::nullopt : std::optional(path);
    }
    return std::nullopt;
  }

  const Source& input_;
  const std::string& own_output_;
  std::vector<std::string> quote_folders_;
  std::vector<std::string> folders_;
  Sources& sources_;
  std::set<const Source*> visited_;
  bool is_hoisting_ = true;
  IncludeWalk walk_;
};

}  // namespace

IncludeWalk walk_includes(const Source& input, const std::string& own_output, const Flags& flags,
                          Sources& sources) {
  return Walker(input, own_output, flags, sources).run();
}

}  // namespace mainspring::codegen
