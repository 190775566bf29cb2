#include "scan/outline.hpp"

#include "base/suggest.hpp"
#include "model/model.hpp"

#include <array>

namespace mainspring::codegen {
namespace {

constexpr auto standard_attributes = std::to_array<std::string_view>(
    {"assume", "carries_dependency", "deprecated", "fallthrough", "indeterminate", "likely",
     "maybe_unused", "no_unique_address", "nodiscard", "noreturn", "unlikely"});
constexpr auto vendors = std::to_array<std::string_view>(
    {"gnu", "clang", "msvc", "gsl", "omp", "acc", "intel", "nv", "riscv", "arm"});

// Finds the attributes in a run of tokens that has no directive in it, or is the inside of one.
class SiteFinder {
 public:
  SiteFinder(std::span<const Token> tokens, bool in_macro, std::vector<Site>& sites)
      : tokens_(tokens), in_macro_(in_macro), sites_(sites) {}

  void run() {
    while (at_ < tokens_.size()) {
      if (is(at_, "[") && is(at_ + 1, "[")) {
        const std::size_t before = sites_.size();
        if (read_list()) continue;
        for (Site& site : std::span(sites_).subspan(before)) site.is_malformed = true;
      } else {
        ++at_;
      }
    }
  }

 private:
  [[nodiscard]] bool is(std::size_t index, std::string_view text) const {
    return index < tokens_.size() && tokens_[index].is(text);
  }

  bool read_list() {
    at_ += 2;
    std::vector<Token> prefix;
    if (is(at_, "using") && is(at_ + 2, ":")) {
      prefix = {tokens_[at_], tokens_[at_ + 1], tokens_[at_ + 2]};
      at_ += prefix.size();
    }
    while (at_ < tokens_.size() && !is(at_, "]")) {
      if (is(at_, ",") || tokens_[at_].kind == Token::Kind::directive_end) {
        ++at_;
      } else if (tokens_[at_].kind != Token::Kind::identifier || !read_attribute(prefix)) {
        return false;
      }
    }
    return is(at_ + 1, "]");
  }

  bool read_attribute(const std::vector<Token>& prefix) {
    Site& site = sites_.emplace_back(
        Site{prefix.empty() ? "" : std::string(prefix[1].text) + "::", tokens_[at_].offset,
             tokens_[at_].end(), prefix, in_macro_});
    site.name += tokens_[at_++].text;
    for (; is(at_, "::") && at_ + 1 < tokens_.size(); at_ += 2) {
      site.name.append("::").append(tokens_[at_ + 1].text);
    }
    for (int depth = 0; at_ < tokens_.size() && !is(at_, ";"); depth += tokens_[at_++].nesting()) {
      const bool ends = is(at_, ",") || tokens_[at_].nesting() < 0 ||
                        tokens_[at_].kind == Token::Kind::directive_end;
      if (depth == 0 && ends) {
        site.end = tokens_[at_ - 1].end();
        return true;
      }
    }
    return false;
  }

  std::span<const Token> tokens_;
  bool in_macro_;
  std::vector<Site>& sites_;
  std::size_t at_ = 0;
};

std::string_view without_underscores(std::string_view word) {
  const bool wrapped = word.size() > 4 && word.starts_with("__") && word.ends_with("__");
  return wrapped ? word.substr(2, word.size() - 4) : word;
}

std::vector<std::string_view> own_namespaces(std::span<const std::string> user_namespaces) {
  std::vector<std::string_view> names{"mainspring"};
  names.insert(names.end(), user_namespaces.begin(), user_namespaces.end());
  return names;
}

}  // namespace

Outline outline_of(std::string_view text) {
  Outline outline;
  const std::vector<Token> tokens = tokenise(text);
  // Of a directive only the end is kept, to part attributes that lie in different branches.
  std::vector<Token> code;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (token->kind == Token::Kind::directive_start) {
      const auto start = token;
      while (token->kind != Token::Kind::directive_end) ++token;
      if (token - start > 1) {
        outline.directives.push_back({start[1].text, start->offset, {start + 2, token}});
        if (start[1].is("define")) SiteFinder({start + 2, token}, true, outline.sites).run();
      }
    }
    code.push_back(*token);
  }
  SiteFinder(code, false, outline.sites).run();
  std::ranges::sort(outline.sites, {}, &Site::begin);
  return outline;
}

bool may_have_attributes(std::string_view text) {
  for (auto at = text.find('['); at != std::string_view::npos; at = text.find('[', at + 1)) {
    const std::size_t next = text.find_first_not_of(" \t\r\n\f\v\\", at + 1);
    if (next != std::string_view::npos && (text[next] == '[' || text[next] == '/')) return true;
  }
  return false;
}

bool may_be_macro(std::string_view name) {
  const std::string_view first = name.substr(0, name.find("::"));
  return first.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
}

std::string_view without_own_namespace(std::string_view name) {
  constexpr std::string_view prefix = "mainspring::";
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

AttributeKind classify(std::string_view name, std::span<const std::string> user_namespaces) {
  if (contains(built_in_attributes, without_own_namespace(name))) return AttributeKind::own;
  const std::size_t colons = name.find("::");
  if (colons == std::string_view::npos) {
    if (contains(standard_attributes, without_underscores(name))) return AttributeKind::foreign;
    return !may_be_macro(name) && detail::closest(name, built_in_attributes)
               ? AttributeKind::misspelt
               : AttributeKind::unknown;
  }
  const std::string_view scope = name.substr(0, colons);
  if (contains(user_namespaces, scope)) return AttributeKind::own;
  if (contains(vendors, without_underscores(scope))) return AttributeKind::foreign;
  if (may_be_macro(scope) && contains(built_in_attributes, name.substr(colons + 2))) {
    return AttributeKind::unknown;
  }
  return detail::closest(scope, own_namespaces(user_namespaces)) ? AttributeKind::misspelt
                                                                 : AttributeKind::foreign;
}

std::set<std::string> unread_attributes(std::string_view text,
                                        std::span<const std::string> user_namespaces) {
  std::set<std::string> names;
  if (!may_have_attributes(text)) return names;
  for (const Site& site : outline_of(text).sites) {
    const std::string_view scope = std::string_view(site.name).substr(0, site.name.find("::"));
    if (scope != site.name && !contains(vendors, without_underscores(scope)) &&
        classify(site.name, user_namespaces) == AttributeKind::foreign) {
      names.insert(site.name);
    }
  }
  return names;
}

std::string describe_unknown(std::string_view name, std::span<const std::string> user_namespaces) {
  const std::string message = "unknown attribute '" + std::string(name) + "'";
  const std::string_view bare = without_own_namespace(name);
  if (const std::size_t colons = bare.find("::"); colons != std::string_view::npos) {
    return message + detail::did_you_mean(bare.substr(0, colons), own_namespaces(user_namespaces));
  }
  std::vector<std::string_view> known(built_in_attributes.begin(), built_in_attributes.end());
  known.insert(known.end(), standard_attributes.begin(), standard_attributes.end());
  const std::string suggestion = detail::did_you_mean(bare, known);
  if (!suggestion.empty()) return message + suggestion;
  return message + "; Mainspring's are " + detail::join_words(built_in_attributes) +
         ", and any other needs its namespace";
}

}  // namespace mainspring::codegen
