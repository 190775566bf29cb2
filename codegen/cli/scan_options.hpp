#pragma once

#include "cli/command.hpp"
#include "model/table.hpp"
#include "scan/scan.hpp"

#include <optional>

namespace mainspring::codegen {

/// The options of the commands that scan.
struct ScanOptions {
  std::vector<std::string> compiler_flags;
  std::vector<std::string> components;
  std::vector<std::string> user_namespaces;
  std::vector<std::string> wrappers;

  void add_to(Command& command);
  /// With `flags` before the command line's own.
  [[nodiscard]] ScanRequest request(const std::string& input, Flags flags = {}) const;
};

/// A file that is free of errors.
struct Checked {
  Unit unit;
  std::vector<Table> tables;
};

/// Prints the errors and warnings to standard error. The result points into `sources`.
std::optional<Checked> scan_and_check(const ScanRequest& request, Sources& sources);

}  // namespace mainspring::codegen
