#include "cli/scan_options.hpp"

#include <mainspring/error.hpp>
#include "check/check.hpp"
#include "scan/lexer.hpp"

#include <format>
#include <print>

namespace mainspring::codegen {

void ScanOptions::add_to(Command& command) {
  command.options.push_back(
      {"--component", "CLASS",
       "Treat this class, which may be in an included header, as a [[component]]", &components});
  command.options.push_back({"--namespace", "NAME",
                             "Put your own attributes [[NAME::...]] in the tables",
                             &user_namespaces});
  command.options.push_back(
      {"--around", "NAME",
       "Let interceptors wrap the methods that have your own attribute [[NAME]]", &wrappers});
  command.compiler_flags = &compiler_flags;
}

ScanRequest ScanOptions::request(const std::string& input, Flags flags) const {
  const auto is_name = [](std::string_view name) {
    const std::vector<Token> tokens = tokenise(name);
    return tokens.size() == 1 && tokens[0].kind == Token::Kind::identifier && tokens[0].is(name) &&
           name != "mainspring";
  };
  std::vector<std::string> namespaces = user_namespaces;
  for (const std::string& name : wrappers) {
    const std::size_t colons = name.find("::");
    if (colons == std::string::npos || !is_name(name.substr(0, colons)) ||
        !is_name(name.substr(colons + 2))) {
      throw Error(
          std::format("--around '{}': give one attribute of your own with its namespace, such as "
                      "myapp::timed, and repeat the option for more",
                      name));
    }
    if (!contains(namespaces, name.substr(0, colons))) namespaces.push_back(name.substr(0, colons));
  }
  for (const std::string& name : user_namespaces) {
    if (!is_name(name)) {
      throw Error(
          std::format("--namespace '{}': give one name of your own, such as myapp for "
                      "[[myapp::route]], and repeat the option for more",
                      name));
    }
  }
  flags.add(compiler_flags);
  return {.input = input,
          .flags = std::move(flags),
          .user_namespaces = std::move(namespaces),
          .wrappers = wrappers,
          .components = components};
}

std::optional<Checked> scan_and_check(const ScanRequest& request, Sources& sources) {
  Diagnostics diagnostics;
  Checked checked{scan(request, sources, diagnostics), {}};
  checked.tables = check(checked.unit, std::chrono::system_clock::now(), diagnostics);
  std::print(stderr, "{}", diagnostics.render());
  if (diagnostics.failed()) return std::nullopt;
  return checked;
}

}  // namespace mainspring::codegen
