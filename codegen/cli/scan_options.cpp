#include "cli/scan_options.hpp"

#include <mainspring/error.hpp>
#include "check/check.hpp"
#include "scan/lexer.hpp"

#include <fmt/core.h>

namespace mainspring::codegen {

void ScanOptions::add_to(Command& command) {
  command.options.push_back(
      {"--component", "CLASS",
       "Treat this class, which may be in an included header, as a [[component]]", &components});
  command.options.push_back({"--namespace", "NAME",
                             "Put your own attributes [[NAME::...]] in the tables",
                             &user_namespaces});
  command.compiler_flags = &compiler_flags;
}

ScanRequest ScanOptions::request(const std::string& input, Flags flags) const {
  for (const std::string& name : user_namespaces) {
    const std::vector<Token> tokens = tokenise(name);
    if (tokens.size() != 1 || tokens[0].kind != Token::Kind::identifier || !tokens[0].is(name) ||
        name == "mainspring") {
      throw Error(
          fmt::format("--namespace '{}': give one name of your own, such as myapp for "
                      "[[myapp::route]], and repeat the option for more",
                      name));
    }
  }
  flags.add(compiler_flags);
  return {.input = input,
          .flags = std::move(flags),
          .user_namespaces = user_namespaces,
          .components = components};
}

std::optional<Checked> scan_and_check(const ScanRequest& request, Sources& sources) {
  Diagnostics diagnostics;
  Checked checked{scan(request, sources, diagnostics), {}};
  checked.tables = check(checked.unit, std::chrono::system_clock::now(), diagnostics);
  fmt::print(stderr, "{}", diagnostics.render());
  if (diagnostics.failed()) return std::nullopt;
  return checked;
}

}  // namespace mainspring::codegen
