#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace mainspring::codegen {

struct Option {
  /// "-o,--output", or "FILE" for a positional one.
  std::string names;
  /// What the help calls its value.
  std::string value_name;
  std::string help;
  std::variant<bool*, int*, std::string*, std::vector<std::string>*> target;
  bool is_required = false;
};

/// A subcommand, described without the command-line library, which only main.cpp pays to compile.
struct Command {
  std::string name;
  std::string summary;
  /// They point into what `run` holds.
  std::vector<Option> options;
  /// Returns the exit status. What it throws is printed, and the status is then 1.
  std::function<int()> run;
  /// If not null, this gets each `@FILE` and all that follows `--`.
  std::vector<std::string>* compiler_flags = nullptr;
};

Command generate_command();
Command list_command();
Command cron_command();
Command jobs_command();

}  // namespace mainspring::codegen
