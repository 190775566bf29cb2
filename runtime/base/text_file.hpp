#pragma once

#include <mainspring/error.hpp>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <vector>

namespace mainspring::detail {

/// Throws Error, which calls the file `shown`.
inline std::string read_file(const std::string& path, std::size_t max_mebibytes,
                             const std::string& shown) {
  const auto error = [&](const std::string& cause) {
    return Error("cannot read '" + shown + "': " + cause);
  };
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw error(std::strerror(errno));
  std::string text;
  for (std::array<char, 16384> block{}; std::feof(file.get()) == 0;) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw error(std::strerror(errno));
    if (text.size() > max_mebibytes << 20)
      throw error("it is larger than " + std::to_string(max_mebibytes) + " MiB");
  }
  return text;
}

/// The offset of each line. A line ends in LF, CRLF or CR.
inline std::vector<std::size_t> line_starts_in(const std::string& text) {
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) starts.push_back(i + 1);
  }
  return starts;
}

}  // namespace mainspring::detail
