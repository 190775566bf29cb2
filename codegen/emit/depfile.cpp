#include "emit/emit.hpp"

#include "model/files.hpp"

#include <set>

namespace mainspring::codegen {
namespace {

std::string escaped(std::string_view path) {
  std::string text;
  for (const char c : path) {
    if (c == ' ' || c == '#' || c == ':') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

std::string emit_depfile(const std::string& output, std::span<const std::string> files) {
  std::set<std::string> names;
  for (const std::string& path : files) {
    // Ninja drops "folder/.." from a path, which is wrong where the folder is a link.
    const bool climbs = path.starts_with('/') && path.contains("/../");
    if (path != output) names.insert(escaped(climbs ? real_path(path) : path));
  }
  std::string text = escaped(output) + ':';
  for (const std::string& name : names) text += " \\\n  " + name;
  text += '\n';
  for (const std::string& name : names) text += '\n' + name + ":\n";
  return text;
}

}  // namespace mainspring::codegen
