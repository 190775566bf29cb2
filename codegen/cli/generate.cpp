#include "cli/command.hpp"

#include <mainspring/error.hpp>
#include "cli/scan_options.hpp"
#include "emit/emit.hpp"
#include "model/files.hpp"

#include <format>
#include <memory>

namespace mainspring::codegen {
namespace {

struct Generate {
  std::string input;
  std::string output;
  std::string depfile;
  std::string build_folder;
  std::string cache_folder;
  bool no_cache = false;
  ScanOptions scan;

  [[nodiscard]] ScanRequest request() const {
    const bool has_database = !build_folder.empty();
    ScanRequest made =
        scan.request(input, has_database ? target_flags(build_folder, output) : Flags());
    made.output = output;
    if (no_cache) return made;
    const std::string beside = has_database ? build_folder : folder_of(output);
    made.cache_folder =
        cache_folder.empty() ? join_path(beside, ".mainspring-cache") : cache_folder;
    return made;
  }

  [[nodiscard]] int run() const {
    for (const std::string& written : {output, depfile}) {
      if (!written.empty() && real_path(written) == real_path(input)) {
        throw Error(std::format("'{}' is the input, and would be overwritten", written));
      }
    }
    const ScanRequest wanted = request();
    Sources sources;
    const auto checked = scan_and_check(wanted, sources);
    if (!checked) return 1;
    if (is_source_file(input) && !checked->unit.own_include) {
      throw Error(
          std::format("'{}' is a source file, so it must include its generated header: put "
                      "#include \"{}\" below its annotated classes",
                      input, name_of(output)));
    }

    const std::string header = emit_header(checked->unit, checked->tables, output);
    if (!depfile.empty()) {
      std::vector<std::string> files = checked->unit.files_read;
      files.insert(files.end(), wanted.flags.files_read().begin(), wanted.flags.files_read().end());
      if (file_status("/proc/self/exe")) files.push_back(real_path("/proc/self/exe"));
      write_file(depfile, emit_depfile(output, files));
    }
    write_file(output, header);
    return 0;
  }
};

}  // namespace

Command generate_command() {
  const auto state = std::make_shared<Generate>();
  Command command{
      "generate",
      "Write the tables and async subclasses for a file's annotated classes",
      {{"FILE", "", "A header, or a source file that includes HEADER", &state->input, true},
       {"-o,--output", "HEADER", "The header to write", &state->output, true},
       {"--depfile", "FILE", "Write a Make rule that lists every file read", &state->depfile},
       {"-p", "BUILD_DIR", "Take the flags of HEADER's target from compile_commands.json",
        &state->build_folder},
       {"--cache", "DIR", "Keep precompiled includes here, not in BUILD_DIR or beside HEADER",
        &state->cache_folder},
       {"--no-cache", "", "Precompile nothing", &state->no_cache}},
      [state] { return state->run(); }};
  state->scan.add_to(command);
  return command;
}

}  // namespace mainspring::codegen
