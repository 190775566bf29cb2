#include "model/files.hpp"

#include <mainspring/error.hpp>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

namespace mainspring::codegen {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_file = std::size_t{1} << 30;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void fail(std::string_view action, const std::string& path, int cause = errno) {
  throw Error(fmt::format("cannot {} '{}': {}", action, path, std::strerror(cause)));
}

}  // namespace

std::string read_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail("read", path);
  std::string text;
  std::array<char, 65536> block;
  while (std::feof(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) fail("read", path);
    if (text.size() > largest_file) fail("read", path, EFBIG);
  }
  return text;
}

void write_file(const std::string& path, std::string_view text) {
  const bool regular = file_status(path).has_value();
  if (regular && read_file(path) == text) return;
  std::error_code ignored;  // Opening the file reports it better.
  fs::create_directories(folder_of(path), ignored);
  // Renaming over a device, such as /dev/stdout, would replace it.
  const bool in_place = !regular && fs::exists(path, ignored);
  const std::string written = in_place ? path : fmt::format("{}.{}.tmp", path, ::getpid());
  const File file(std::fopen(written.c_str(), "wb"));
  if (!file) fail("write", path);
  if (std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fflush(file.get()) != 0 ||
      (!in_place && std::rename(written.c_str(), path.c_str()) != 0)) {
    const int cause = errno;
    if (!in_place) fs::remove(written, ignored);
    fail("write", path, cause);
  }
}

std::optional<FileStatus> file_status(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileStatus{status.st_dev, status.st_ino, status.st_size,
                    status.st_mtim.tv_sec * std::int64_t{1'000'000'000} + status.st_mtim.tv_nsec};
}

std::string real_path(const std::string& path) {
  const fs::path real = fs::weakly_canonical(fs::absolute(path));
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

}  // namespace mainspring::codegen
