// From what users and machines call a zone to its table.
#include <mainspring/zone.hpp>

#include <mainspring/error.hpp>
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "time/zone_table.hpp"

#include <cstdlib>
#include <filesystem>
#include <format>
#include <fstream>
#include <map>
#include <mutex>

namespace mainspring {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using detail::quote;
using detail::same_word;
using detail::take;
using detail::take_while;
using detail::ZoneTable;

// The name of the machine's zone when it is none of the database's.
constexpr std::string_view unnamed = "localtime";

// Tables are never freed, so a Zone stays valid while static objects are destroyed.
template <class Make>
std::optional<Zone> intern(const std::string& key, Make make) {
  struct Tables {
    std::mutex mutex;
    std::map<std::string, std::unique_ptr<ZoneTable>> by_key;
  };
  static Tables& tables = *new Tables;
  const std::lock_guard lock(tables.mutex);
  auto& table = tables.by_key[key];
  if (!table) table = make();
  return table ? std::optional(table->zone()) : std::nullopt;
}

Zone fixed_zone(std::chrono::minutes east) {
  const auto size = std::chrono::abs(east).count();
  const std::string name =
      size == 0 ? "UTC"
                : std::format("{}{:02}:{:02}", east < 0min ? '-' : '+', size / 60, size % 60);
  return *intern(name, [&] { return ZoneTable::fixed(name, east); });
}

fs::path database_folder() {
  const char* folder = std::getenv("TZDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/usr/share/zoneinfo";
}

// Only these names are ever opened, so no text can reach another file.
const std::vector<std::string>& database_names() {
  static const auto& names = *new std::vector<std::string>([] {
    std::vector<std::string> found;
    const fs::path folder = database_folder();
    std::error_code error;
    for (fs::recursive_directory_iterator it(folder, error), end; it != end; it.increment(error)) {
      // Zones start with a capital; "posix", "right" and the tables beside them do not.
      const char initial = it->path().filename().native().front();
      if (initial == detail::to_lower(initial)) {
        it.disable_recursion_pending();
      } else if (it->is_regular_file(error)) {
        found.push_back(it->path().lexically_relative(folder));
      }
    }
    std::ranges::sort(found);
    return found;
  }());
  return names;
}

std::optional<Zone> database_zone(std::string_view text) {
  if (same_word(text, "UTC") || same_word(text, "Z")) return Zone::utc();
  for (const std::string& name : database_names()) {
    if (same_word(name, text)) return intern(name, [&] { return ZoneTable::load(name, name); });
  }
  if (same_word(text, "Etc/UTC") || same_word(text, "GMT")) return Zone::utc();
  return std::nullopt;
}

// "8", "08", "0800", "8:00", "08:00".
std::optional<std::chrono::minutes> read_offset(std::string_view text) {
  std::string_view hours = take_while(text, detail::is_digit);
  std::string_view minutes = "00";
  if (take(text, ':')) {
    minutes = take_while(text, detail::is_digit);
  } else if (hours.size() > 2) {
    minutes = hours.substr(hours.size() - 2);
    hours.remove_suffix(2);
  }
  if (!text.empty() || hours.empty() || hours.size() > 2 || minutes.size() != 2) return {};
  const std::chrono::minutes past(detail::to_number(minutes, 99));
  const auto offset = std::chrono::hours(detail::to_number(hours, 99)) + past;
  return past < 1h && offset <= 18h ? std::optional(offset) : std::nullopt;
}

// Java's "GMT+8" is east of Greenwich.
std::optional<Zone> java_offset_zone(std::string_view text) {
  const std::string_view prefix = take_while(text, detail::is_letter);
  if (!prefix.empty() && !same_word(prefix, "GMT") && !same_word(prefix, "UTC") &&
      !same_word(prefix, "UT")) {
    return std::nullopt;
  }
  text = detail::trim(text);
  const bool west = take(text, '-');
  if (!west && !take(text, '+')) return std::nullopt;
  const auto offset = read_offset(text);
  return offset ? std::optional(fixed_zone(west ? -*offset : *offset)) : std::nullopt;
}

// POSIX's "CST-8" and "<+08>-8" are east of Greenwich.
std::optional<Zone> posix_offset_zone(std::string_view text) {
  const bool bracketed = take(text, '<');
  const auto label =
      take_while(text, [&](char c) { return bracketed ? c != '>' : detail::is_letter(c); });
  if (label.size() < 3 || bracketed != take(text, '>')) return std::nullopt;
  const bool east = take(text, '-');
  if (!east) take(text, '+');
  const auto offset = read_offset(text);
  return offset ? std::optional(fixed_zone(east ? *offset : -*offset)) : std::nullopt;
}

std::string advice(std::string_view text) {
  const auto& names = database_names();
  if (names.empty()) {
    return std::format("; there is no zone database in {}: install the tzdata package",
                       database_folder().native());
  }
  // Abbreviations are left out: "CST" is a letter away from "EST", and means neither that nor one
  // zone.
  std::vector<std::string_view> zones, cities;
  for (const std::string_view name : names) {
    if (const std::size_t slash = name.rfind('/'); slash != std::string_view::npos) {
      zones.push_back(name);
      cities.push_back(name.substr(slash + 1));
    }
  }
  if (text.find_first_of("+0123456789") == std::string_view::npos && text.size() > 4) {
    if (const auto city = detail::closest(text.substr(text.rfind('/') + 1), cities)) {
      const auto index =
          static_cast<std::size_t>(std::ranges::find(cities, *city) - cities.begin());
      return std::format("; did you mean '{}'?", zones[index]);
    }
  }
  return "; use a name such as 'America/New_York' or an offset such as '+08:00'";
}

std::string contents(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Containers often get a copy of the host's zone file rather than a link.
std::optional<Zone> zone_copied_to(const fs::path& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error) return std::nullopt;
  std::optional<std::string_view> alias;
  for (const std::string& name : database_names()) {
    const fs::path original = database_folder() / name;
    if (fs::file_size(original, error) != size || contents(original) != contents(path)) continue;
    if (!fs::is_symlink(original, error)) return database_zone(name);
    alias = name;
  }
  return alias ? database_zone(*alias) : std::nullopt;
}

std::optional<Zone> file_zone(const fs::path& path) {
  constexpr std::string_view marker = "zoneinfo/";
  std::error_code error;
  const std::string target = fs::read_symlink(path, error);
  for (const std::string& spelling : {target, path.native()}) {
    const std::size_t at = spelling.rfind(marker);
    if (at == std::string::npos) continue;
    if (const auto zone = database_zone(spelling.substr(at + marker.size()))) return zone;
  }
  if (const auto zone = zone_copied_to(path)) return zone;
  return intern(path, [&] { return ZoneTable::load(std::string(unnamed), path); });
}

Zone machine_zone() {
  const fs::path path = "/etc/localtime";
  std::error_code error;
  // A machine with no such file keeps UTC by definition.
  if (fs::symlink_status(path, error).type() == fs::file_type::not_found) return Zone::utc();
  if (const auto zone = file_zone(path)) return *zone;
  throw ParseError(
      "the machine's time zone cannot be read from /etc/localtime; install the tzdata package, set "
      "TZ or name a zone",
      {});
}

Zone environment_zone(std::string_view value) {
  take(value, ':');
  value = detail::trim(value);
  if (value.empty()) return Zone::utc();
  if (value.front() == '/') {
    if (const auto zone = file_zone(value)) return *zone;
    throw ParseError("TZ names " + quote(value) + ", which is not a time zone file", {});
  }
  if (const auto zone = database_zone(value)) return *zone;
  if (const auto zone = posix_offset_zone(value)) return *zone;
  throw ParseError("TZ names the unknown time zone " + quote(value) + advice(value), {});
}

}  // namespace

Zone Zone::utc() {
  static const Zone zone = fixed_zone(0min);
  return zone;
}

Zone Zone::local() {
  const char* value = std::getenv("TZ");
  if (value == nullptr) {
    static const Zone zone = machine_zone();
    return zone;
  }
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, Zone, std::less<>>;
  const std::lock_guard lock(mutex);
  if (const auto found = known.find(value); found != known.end()) return found->second;
  return known.emplace(value, environment_zone(value)).first->second;
}

Zone Zone::named(std::string_view text) {
  const std::string_view name = detail::trim(text);
  if (const auto zone = java_offset_zone(name)) return *zone;
  if (const auto zone = database_zone(name)) return *zone;
  if (name == unnamed) return local();
  throw ParseError("unknown time zone " + quote(name) + advice(name),
                   {static_cast<std::size_t>(name.data() - text.data()), name.size()});
}

const std::string& Zone::name() const noexcept { return table_->name(); }

}  // namespace mainspring
