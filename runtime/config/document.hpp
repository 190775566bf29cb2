#pragma once

#include <mainspring/config.hpp>
#include "config/setting.hpp"

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mainspring::detail {

enum class Section { app, executors, jobs, calls, calendars, admin, values, beans };

/// The section that is called `name` in TOML and in `Config::set`, in any letter case.
std::optional<Section> find_section(std::string_view name);
std::span<const std::string_view> section_names();

/// Whether the section holds a table for each of many names.
constexpr bool has_names(Section section) {
  return section == Section::executors || section == Section::jobs || section == Section::calls ||
         section == Section::calendars;
}

/// How `key` is spelt inside a Document. Throws Error, without a place, if the section lacks it.
std::string canonical_key(Section section, std::string_view key);

/// A setting's address, such as "jobs.Orders::poll.fixed_rate", in its parts.
struct Address {
  Section section;
  std::string name;
  std::string key;

  /// Text that starts with no section's name is a value's key. Throws Error for an unknown key.
  static Address parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

struct Table {
  Section section;
  /// Empty for a section without names, and for a job from XML.
  std::string name;
  std::string where;
  /// Whether it is from XML, where a time needs no unit.
  bool spring_units = false;
  /// Keys are canonical, and placeholders unfilled.
  std::vector<Setting> settings{};
};

/// Configuration as it was written, in either format.
class Document {
 public:
  /// The file to read again: as the user named it, and as it is found from any working directory.
  std::string path, absolute_path;

  /// Starts a table, and returns its index. Throws Error if its name is taken.
  std::size_t add_table(Table table);
  /// Throws Error, with the place, for a key that is unknown or that the table already has.
  void add(std::size_t table, Setting setting);

  [[nodiscard]] const std::vector<Table>& tables() const noexcept { return tables_; }
  /// `address` is as `Address::text` gives it.
  [[nodiscard]] const Setting* find(const std::string& address) const;

 private:
  std::vector<Table> tables_;
  std::map<std::pair<Section, std::string>, std::size_t> table_index_;
  std::map<std::string, std::pair<std::size_t, std::size_t>> setting_index_;
};

/// Each throws Error, with `path` and the line.
Document read_toml(std::string_view text, const std::string& path);
Document read_xml(std::string_view bytes, const std::string& path);

struct ConfigAccess {
  /// The file's tables with what was `set` laid over them.
  static std::vector<Table> tables(const Config& config);
  static Config without_file(Config config);
};

}  // namespace mainspring::detail
