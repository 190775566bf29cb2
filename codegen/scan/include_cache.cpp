#include "scan/include_cache.hpp"

#include <mainspring/error.hpp>
#include "model/files.hpp"
#include "scan/clang.hpp"

#include <sys/file.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <set>

// An entry is four files that share a name: the includes (.hpp), their precompiled form (.pch), a
// stamp for each header that went into it (.files), and what its builder holds (.lock).
namespace mainspring::codegen {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t cache_capacity = std::uintmax_t{1} << 30;

std::string stamp_of(const std::string& path) {
  const FileStatus status = file_status(path).value_or(FileStatus{});
  return std::format("{} {} {}\t{}\n", status.inode, status.size, status.modified_ns, path);
}

// All that decides the precompiled form, but for the headers' own text.
std::string key_of(std::span<const std::string> includes, std::span<const std::string> flags,
                   const std::string& base_stamp, const Overlay& overlay) {
  std::string key =
      take(clang_getClangVersion()) + MAINSPRING_VERSION + real_path(".") + base_stamp;
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const char* value = std::getenv(variable);
    key.append(1, '\0').append(value != nullptr ? value : "");
  }
  for (const auto words : {flags, includes, std::span(overlay.user_namespaces())}) {
    for (const std::string& word : words) key.append(1, '\0').append(word);
  }
  return std::format("{:016x}", std::hash<std::string>()(key));
}

// The headers of an entry, if none has changed.
std::optional<std::vector<std::string>> fresh_files(const std::string& entry) {
  if (!file_status(entry + ".files")) return std::nullopt;
  const std::string text = read_file(entry + ".files");
  std::vector<std::string> files;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t tab = rest.find('\t');
    std::string path(rest.substr(tab + 1, rest.find('\n') - tab - 1));
    const std::string stamp = stamp_of(path);
    if (!rest.starts_with(stamp)) return std::nullopt;
    rest.remove_prefix(stamp.size());
    if (!path.starts_with(entry)) files.push_back(std::move(path));
  }
  return files;
}

void evict_oldest(const std::string& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (file.path().extension() == ".pch")
      entries.emplace_back(file.last_write_time(), file.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  std::uintmax_t size = 0;
  for (auto& [time, path] : entries) {
    if (size += fs::file_size(path); size <= cache_capacity) continue;
    for (const char* extension : {".files", ".pch"}) fs::remove(path.replace_extension(extension));
  }
}

// An entry that cannot be used gets stamps and no .pch, so that it is not tried at every scan.
void build(const std::string& entry, std::span<const std::string> includes,
           std::span<const std::string> flags, Overlay& overlay, Sources& sources) {
  fs::remove(entry + ".files");
  fs::remove(entry + ".pch");
  std::string text;
  for (const std::string& include : includes) text += "#include " + include + '\n';
  write_file(entry + ".hpp", text);

  const auto started = std::chrono::system_clock::now().time_since_epoch();
  const TranslationUnit unit(entry + ".hpp", flags, TranslationUnit::Purpose::precompile, overlay,
                             sources);
  if (!unit.errors().empty()) return;
  std::set<std::string> files;
  for (IncludedFile& file : unit.included_files()) files.insert(std::move(file.path));

  std::string stamps;
  bool is_usable = true;
  for (const std::string& path : files) {
    stamps += stamp_of(path);
    is_usable = is_usable && !overlay.has_attributes(read_file(path));
    // A header saved during the parse would get a stamp that vouches for its old text.
    const std::chrono::nanoseconds modified(file_status(path).value_or(FileStatus{}).modified_ns);
    if (modified > started && modified < std::chrono::system_clock::now().time_since_epoch())
      return;
  }
  if (is_usable) {
    if (!unit.save(entry + ".pch")) return;
    stamps += stamp_of(entry + ".pch");
  }
  write_file(entry + ".files", stamps);
}

std::optional<Precompiled> find_or_build(const std::string& folder,
                                         std::span<const std::string> includes,
                                         std::span<const std::string> flags,
                                         const std::string& base_stamp, Overlay& overlay,
                                         Sources& sources) {
  const std::string entry =
      join_path(real_path(folder), key_of(includes, flags, base_stamp, overlay));
  auto files = fresh_files(entry);
  if (!files) {
    // Whoever comes second waits for the first, which costs no CPU.
    const auto close = [](std::FILE* open) { std::fclose(open); };
    const std::unique_ptr<std::FILE, decltype(close)> lock(
        std::fopen((entry + ".lock").c_str(), "ae"));
    if (lock) ::flock(fileno(lock.get()), LOCK_EX);
    if (files = fresh_files(entry); !files) {
      evict_oldest(folder);
      build(entry, includes, flags, overlay, sources);
      files = fresh_files(entry);
    }
  }
  if (!files || !file_status(entry + ".pch")) return std::nullopt;
  return Precompiled{entry + ".pch", std::move(*files)};
}

// Headers differ in their includes, but most have one of these, which is then most of the work.
// Like every standard header, they mean the same in any order.
constexpr std::array<std::string_view, 3> common_bases{"<mainspring/future.hpp>",
                                                       "<mainspring/run.hpp>", "<string>"};

}  // namespace

std::optional<Precompiled> precompile(const std::string& folder,
                                      std::span<const std::string> includes,
                                      std::span<const std::string> flags, Overlay& overlay,
                                      Sources& sources) try {
  const auto* common = std::ranges::find_first_of(common_bases, includes);
  fs::create_directories(folder);
  if (common == common_bases.end() || includes.size() == 1) {
    return find_or_build(folder, includes, flags, "", overlay, sources);
  }
  const std::array first{std::string(*common)};
  const auto base = find_or_build(folder, first, flags, "", overlay, sources);
  if (!base) return std::nullopt;

  std::vector<std::string> on_base(flags.begin(), flags.end());
  on_base.insert(on_base.end(), {"-include-pch", base->path});
  auto whole = find_or_build(folder, includes, on_base, stamp_of(base->path), overlay, sources);
  if (whole) whole->files.insert(whole->files.end(), base->files.begin(), base->files.end());
  return whole;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

}  // namespace mainspring::codegen
