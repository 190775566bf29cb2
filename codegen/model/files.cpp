#include "model/files.hpp"

#include "base/text_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <fstream>

namespace mainspring::codegen {

namespace fs = std::filesystem;

std::string read_file(const std::string& path) {
  return detail::read_file(path, /*max_mebibytes=*/1024, path);
}

void write_file(const std::string& path, std::string_view text) {
  const bool regular = file_status(path).has_value();
  if (regular && read_file(path) == text) return;
  std::error_code ignored;  // Opening the file reports it better.
  fs::create_directories(folder_of(path), ignored);
  // Renaming over a device, such as /dev/stdout, would replace it.
  const bool in_place = !regular && fs::exists(path, ignored);
  const std::string written = in_place ? path : std::format("{}.{}.tmp", path, ::getpid());
  if ((std::ofstream(written, std::ios::binary) << text << std::flush) &&
      (in_place || std::rename(written.c_str(), path.c_str()) == 0)) {
    return;
  }
  const std::string cause = std::strerror(errno);
  if (!in_place) fs::remove(written, ignored);
  throw Error(std::format("cannot write '{}': {}", path, cause));
}

std::optional<FileStatus> file_status(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileStatus{status.st_dev, status.st_ino, status.st_size,
                    status.st_mtim.tv_sec * std::int64_t{1'000'000'000} + status.st_mtim.tv_nsec};
}

std::string real_path(const std::string& path) {
  std::error_code unresolved;  // Such as /dev/stdout, when that is a pipe.
  const fs::path real = fs::weakly_canonical(fs::absolute(path), unresolved);
  if (unresolved) return fs::absolute(path);
  return real.has_filename() ? real : real.parent_path();
}

std::string relative_path(const std::string& path, const std::string& from_folder) {
  return fs::path(real_path(path)).lexically_relative(real_path(from_folder));
}

std::string join_path(const std::string& folder, const std::string& path) {
  return folder == "." ? path : (fs::path(folder) / path).string();
}

std::string folder_of(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

std::string name_of(const std::string& path) { return fs::path(path).filename(); }

std::string stem_of(const std::string& path) { return fs::path(path).stem(); }

bool is_source_file(const std::string& path) {
  const std::string end = fs::path(path).extension();
  return end == ".cpp" || end == ".cc" || end == ".cxx" || end == ".c++" || end == ".C" ||
         end == ".CPP";
}

}  // namespace mainspring::codegen
