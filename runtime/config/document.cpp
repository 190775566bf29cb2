#include "config/document.hpp"

#include "base/text.hpp"
#include "config/job_spec.hpp"
#include "config/run_options.hpp"

#include <array>
#include <format>

namespace mainspring::detail {
namespace {

// In the order of Section. Only XML has beans.
constexpr std::array<std::string_view, 8> all_sections{"app",       "executors", "jobs",   "calls",
                                                       "calendars", "admin",     "values", "beans"};

std::string_view name_of(Section section) {
  return all_sections[static_cast<std::size_t>(section)];
}

// Empty if any key will do.
std::vector<std::string_view> keys_of(Section section) {
  switch (section) {
    case Section::app:
      return {"stop_timeout", "async_executor", "scheduler_executor", "exception_handler"};
    case Section::executors:
      return {"kind",           "core_size",  "max_size",           "pool_size",
              "queue_capacity", "keep_alive", "thread_name_prefix", "rejection_policy"};
    case Section::calendars:
      return {"zone", "exclude_dates", "exclude_yearly", "exclude_weekdays", "exclude_hours"};
    case Section::calls:
      return {run_keys.begin(), run_keys.end()};
    case Section::jobs: {
      std::vector<std::string_view> keys(job_keys().begin(), job_keys().end());
      keys.insert(keys.end(), {"enabled", "ref", "method", "trigger"});
      return keys;
    }
    default:
      return {};
  }
}

}  // namespace

std::span<const std::string_view> section_names() {
  return std::span(all_sections).first(all_sections.size() - 1);
}

std::optional<Section> find_section(std::string_view name) {
  const auto known = section_names();
  const auto found = std::ranges::find(known, snake_case(name));
  if (found == known.end()) return std::nullopt;
  return static_cast<Section>(found - known.begin());
}

std::string canonical_key(Section section, std::string_view key) {
  if (section == Section::values) return std::string(trim(key));
  if (section == Section::jobs) {
    if (const auto known = job_key(key)) return std::string(*known);
  }
  std::string name = snake_case(key);
  const auto keys = keys_of(section);
  if (keys.empty() || std::ranges::contains(keys, name)) return name;
  throw Error(std::format("unknown key {} in {}{}", quote(key), name_of(section),
                          suggest_or_list(name, keys)));
}

Address Address::parse(std::string_view text) {
  text = trim(text);
  if (text.empty()) throw Error("a key must not be empty");
  const std::size_t dot = text.find('.');
  const auto section =
      dot == std::string_view::npos ? std::nullopt : find_section(text.substr(0, dot));
  if (!section) return {Section::values, "", std::string(text)};

  std::string_view name, key = text.substr(dot + 1);
  if (has_names(*section)) {
    // A name may have dots, but a key has none.
    const std::size_t last_dot = key.rfind('.');
    if (last_dot != std::string_view::npos) name = trim(key.substr(0, last_dot));
    if (name.size() >= 2 && name.starts_with('"') && name.ends_with('"')) {
      name = name.substr(1, name.size() - 2);
    }
    if (name.empty()) throw Error(std::format("write '{}.NAME.KEY'", name_of(*section)));
    key.remove_prefix(last_dot + 1);
  }
  return {*section, std::string(name), canonical_key(*section, key)};
}

std::string Address::text() const {
  return std::format("{}.{}{}{}", name_of(section), name, name.empty() ? "" : ".", key);
}

std::size_t Document::add_table(Table table) {
  if (!table.name.empty() || table.section != Section::jobs) {
    const auto [first, added] =
        table_index_.try_emplace({table.section, table.name}, tables_.size());
    if (!added) {
      fail_at(table.where,
              std::format("{} is declared twice; the first is at {}",
                          quote(table.name.empty() ? name_of(table.section) : table.name),
                          tables_[first->second].where));
    }
  }
  tables_.push_back(std::move(table));
  return tables_.size() - 1;
}

void Document::add(std::size_t table, Setting setting) {
  const Section section = tables_[table].section;
  const std::string& name = tables_[table].name;
  std::vector<Setting>& settings = tables_[table].settings;
  setting.key = at_place(setting.where, [&] { return canonical_key(section, setting.key); });
  const bool addressable = !name.empty() || section != Section::jobs;
  const bool repeated = addressable ? !setting_index_
                                           .try_emplace(Address{section, name, setting.key}.text(),
                                                        table, settings.size())
                                           .second
                                    : std::ranges::contains(settings, setting.key, &Setting::key);
  if (repeated) fail_at(setting.where, quote(setting.key) + " is given twice");
  settings.push_back(std::move(setting));
}

const Setting* Document::find(const std::string& address) const {
  const auto found = setting_index_.find(address);
  if (found == setting_index_.end()) return nullptr;
  return &tables_[found->second.first].settings[found->second.second];
}

}  // namespace mainspring::detail
