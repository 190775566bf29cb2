#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The tool's dealings with the file system. Failures throw Error, with the path and the cause.
namespace mainspring::codegen {

std::string read_file(const std::string& path);

/// Renames a complete file into place, so that no reader sees half of it. A file that already has
/// this text is left untouched.
void write_file(const std::string& path, std::string_view text);

struct FileStatus {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified_ns = 0;
};

/// Nothing unless `path` is a regular file.
std::optional<FileStatus> file_status(const std::string& path);

/// Absolute and without links. The file need not exist.
std::string real_path(const std::string& path);
std::string relative_path(const std::string& path, const std::string& from_folder);
/// `path` itself if it is absolute.
std::string join_path(const std::string& folder, const std::string& path);
/// "." for a bare name.
std::string folder_of(const std::string& path);
std::string name_of(const std::string& path);
std::string stem_of(const std::string& path);
/// By its name: C++, and no header.
bool is_source_file(const std::string& path);

}  // namespace mainspring::codegen
