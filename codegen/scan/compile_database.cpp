#include "scan/flags.hpp"

#include <mainspring/error.hpp>
#include "model/files.hpp"
#include "model/source.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/value_to.hpp>

#include <algorithm>
#include <format>
#include <map>

namespace mainspring::codegen {
namespace {

namespace json = boost::json;

struct Entry {
  std::string folder;
  std::string source;
  std::string object;
  const json::object* fields;

  [[nodiscard]] std::vector<std::string> command() const {
    const json::value* arguments = fields->if_contains("arguments");
    if (arguments == nullptr) return split_command(fields->at("command").as_string().c_str());
    return json::value_to<std::vector<std::string>>(*arguments);
  }

  [[nodiscard]] bool is_precompiled_header() const {
    return object.ends_with(".gch") || object.ends_with(".pch");
  }
};

Entry read_entry(const json::value& value) {
  const json::object& fields = value.as_object();
  Entry entry{std::string(fields.at("directory").as_string()),
              std::string(fields.at("file").as_string()), "", &fields};
  if (const json::value* output = fields.if_contains("output")) {
    entry.object = output->as_string();
  } else {
    const std::vector<std::string> words = entry.command();
    const auto flag = std::find(words.begin(), words.end(), "-o");
    if (words.end() - flag > 1) entry.object = flag[1];
  }
  return entry;
}

// The entries whose objects lie in the innermost folder that also holds `output`.
std::vector<Entry> entries_beside(const json::value& database, const std::string& output,
                                  const std::string& build_folder) {
  std::map<std::string, std::string> real_folders;
  std::map<std::string, std::vector<Entry>> by_folder;
  for (const json::value& value : database.as_array()) {
    Entry entry = read_entry(value);
    const std::string folder = folder_of(join_path(entry.folder, entry.object));
    const auto [real, is_new] = real_folders.try_emplace(folder);
    if (is_new) real->second = real_path(folder);
    by_folder[real->second].push_back(std::move(entry));
  }
  const std::string top = real_path(build_folder);
  for (std::string folder = folder_of(real_path(output));; folder = folder_of(folder)) {
    if (const auto found = by_folder.find(folder); found != by_folder.end()) return found->second;
    if (folder == top || folder == folder_of(folder)) return {};
  }
}

// "aarch64-linux-gnu-g++" compiles for "aarch64-linux-gnu". A launcher such as ccache may be first.
void add_cross_target(std::vector<std::string>& command) {
  for (const std::string& word : command) {
    if (word.starts_with('-')) return;
    const std::string name = name_of(word);
    const std::size_t dash = name.rfind('-', name.find("++"));
    if (!name.contains("++") || dash == std::string::npos) continue;
    const std::string triple = name.substr(0, dash);
    if (triple.contains('-')) command.insert(command.begin(), "--target=" + triple);
    return;
  }
}

Flags flags_of(const Entry& entry, std::span<const Entry> target) {
  const std::string folder = real_path(entry.folder) == real_path(".") ? "." : entry.folder;
  std::vector<std::string> command = entry.command();
  add_cross_target(command);
  // Meson names a precompiled header only by its compiled form, which libclang cannot read.
  for (std::size_t i = 1; i < command.size(); ++i) {
    if (command[i - 1] != "-include" && command[i - 1] != "-include-pch") continue;
    for (const Entry& header : target) {
      const bool matches = stem_of(header.object) == command[i] || header.object == command[i];
      if (!header.is_precompiled_header() || !matches) continue;
      command[i - 1] = "-include";
      command[i] = header.source;
    }
  }
  Flags flags;
  flags.add(command, folder);
  return flags;
}

}  // namespace

Flags target_flags(const std::string& build_folder, const std::string& output) {
  const std::string path = join_path(build_folder, "compile_commands.json");
  const std::string text = read_file(path);
  std::optional<Flags> agreed;
  try {
    const json::value database = json::parse(without_byte_order_mark(text));
    const std::vector<Entry> target = entries_beside(database, output, build_folder);
    const Entry* first = nullptr;
    for (const Entry& entry : target) {
      if (entry.is_precompiled_header() || !is_source_file(entry.source)) continue;
      if (first == nullptr) {
        first = &entry;
        agreed = flags_of(entry, target);
      } else if (*agreed != flags_of(entry, target)) {
        throw Error(std::format(
            "'{}' gives '{}' and '{}' different includes, defines or standards, so it is unclear "
            "how to read the header; pass the flags after '--' in place of -p",
            path, first->source, entry.source));
      }
    }
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(std::format("'{}' is not a compile database: {}", path, error.what()));
  }
  if (!agreed) {
    throw Error(std::format(
        "'{}' has no C++ source whose object lies in the folder of '{}'; generate the header as a "
        "source of a C++ target, or pass the flags after '--' in place of -p",
        path, output));
  }
  agreed->add_dependency(path);
  return *agreed;
}

}  // namespace mainspring::codegen
