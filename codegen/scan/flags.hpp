#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mainspring::codegen {

/// Splits a command, or a response file, at spaces that are neither quoted nor escaped.
std::vector<std::string> split_command(std::string_view text);

/// The compiler flags that decide what a header means, in their order and as libclang takes them.
class Flags {
 public:
  /// Keeps the include, define, language, target and sysroot flags among `arguments`, and those of
  /// each `@FILE`. Paths are relative to `folder`. Throws Error.
  void add(std::span<const std::string> arguments, const std::string& folder = ".");
  void add_dependency(std::string path) { files_read_.push_back(std::move(path)); }

  /// With C++20 if no standard was named, and with the headers of Clang and the standard library.
  [[nodiscard]] std::vector<std::string> for_clang() const;
  /// The values of one flag, such as "-I".
  [[nodiscard]] std::vector<std::string> values_of(std::string_view flag) const;
  /// The response files and the compile database.
  [[nodiscard]] const std::vector<std::string>& files_read() const { return files_read_; }

  /// Response files aside.
  friend bool operator==(const Flags& a, const Flags& b) { return a.kept_ == b.kept_; }

 private:
  void expand(std::span<const std::string> arguments, const std::string& folder, int depth,
              std::vector<std::string>& words);

  /// Names and values. The value is empty for a flag of one word.
  std::vector<std::pair<std::string, std::string>> kept_;
  std::vector<std::string> files_read_;
};

/// The flags of the target in whose folder `output` lies, from the compile_commands.json of
/// `build_folder`. Throws Error if there is no such target, or its sources disagree.
Flags target_flags(const std::string& build_folder, const std::string& output);

}  // namespace mainspring::codegen
