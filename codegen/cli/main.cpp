#include "cli/command.hpp"

#include "scan/scan.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cstdio>
#include <format>
#include <print>

namespace mainspring::codegen {
namespace {

void describe(CLI::App& parser, const Command& command) {
  CLI::App& sub = *parser.add_subcommand(command.name, command.summary);
  for (const Option& option : command.options) {
    const auto add = [&]<class T>(T* target) {
      if constexpr (std::is_same_v<T, bool>) {
        return sub.add_flag(option.names, *target, option.help);
      } else {
        return sub.add_option(option.names, *target, option.help)->type_name(option.value_name);
      }
    };
    CLI::Option* added = std::visit(add, option.target)->required(option.is_required);
    if (added->nonpositional()) added->allow_extra_args(false);
  }
  if (command.compiler_flags != nullptr) {
    sub.footer("Compiler flags follow '--', or come from a response file named as @FILE.");
  }
}

void take_compiler_flags(std::vector<std::string>& words, std::vector<std::string>& flags) {
  const auto dashes = std::find(words.begin(), words.end(), "--");
  const auto is_file = [](const std::string& word) { return word.starts_with('@'); };
  std::copy_if(words.begin(), dashes, std::back_inserter(flags), is_file);
  if (dashes != words.end()) flags.insert(flags.end(), dashes + 1, words.end());
  words.erase(std::remove_if(words.begin(), dashes, is_file), words.end());
}

int run(std::vector<std::string> words) {
  const std::vector<Command> commands{generate_command(), list_command(), cron_command(),
                                      jobs_command()};
  CLI::App parser("Generates the tables behind [[scheduled]] and [[async]].", "mainspring");
  parser.set_version_flag("--version", [] {
    return std::format("mainspring {} ({})", MAINSPRING_VERSION, parser_version());
  });
  parser.require_subcommand(1);
  const Command* chosen = nullptr;
  for (const Command& command : commands) {
    describe(parser, command);
    if (!words.empty() && words.front() == command.name) chosen = &command;
  }
  if (chosen != nullptr && chosen->compiler_flags != nullptr) {
    take_compiler_flags(words, *chosen->compiler_flags);
  }

  try {
    std::reverse(words.begin(), words.end());  // As CLI11 wants them.
    parser.parse(words);
  } catch (const CLI::Success& request) {
    return parser.exit(request);
  } catch (const CLI::ParseError& error) {
    std::println(stderr, "mainspring: error: {}\nRun 'mainspring {}--help' for the usage.",
                 error.what(), chosen != nullptr ? chosen->name + ' ' : "");
    return 1;
  }
  return chosen != nullptr ? chosen->run() : 1;
}

}  // namespace
}  // namespace mainspring::codegen

int main(int count, char** words) {
  try {
    return mainspring::codegen::run({words + 1, words + count});
  } catch (const std::exception& error) {
    std::println(stderr, "mainspring: error: {}", error.what());
    return 1;
  }
}
