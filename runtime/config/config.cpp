#include <mainspring/config.hpp>

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "config/document.hpp"
#include "config/placeholders.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <map>

namespace mainspring {
namespace {

using detail::Address;
using detail::Document;
using detail::Setting;
using detail::Table;

constexpr std::size_t max_file_mebibytes = 16;

std::shared_ptr<const Document> read_file(const std::string& path,
                                          const std::string& absolute_path) {
  const std::string bytes = detail::read_file(absolute_path, max_file_mebibytes, path);
  const bool xml = detail::same_word(std::filesystem::path(path).extension().native(), ".xml");
  auto document = std::make_shared<Document>(xml ? detail::read_xml(bytes, path)
                                                 : detail::read_toml(bytes, path));
  document->path = path;
  document->absolute_path = absolute_path;
  return document;
}

std::string place_of_set(std::string_view key) { return std::format("Config::set(\"{}\")", key); }

const char* environment_value(const std::string& key) {
  if (const char* value = std::getenv(key.c_str())) return value;
  std::string name = detail::snake_case(key);
  for (char& c : name) c = detail::is_letter(c) || detail::is_digit(c) ? detail::to_upper(c) : '_';
  return std::getenv(name.c_str());
}

bool is_trigger(const Setting& setting) {
  const std::string& key = setting.key;
  return key == "cron" || key == "fixed_rate" || key == "fixed_delay" || key == "trigger";
}

// As a file's trigger replaces an attribute's, so one from `set` replaces a file's.
void lay_over(Table& table, const std::vector<Setting>& settings) {
  const auto trigger = std::ranges::find_if(settings, is_trigger);
  if (table.section == detail::Section::jobs && trigger != settings.end() &&
      !std::ranges::contains(table.settings, trigger->key, &Setting::key)) {
    std::erase_if(table.settings, [&](const Setting& old) {
      return is_trigger(old) || old.key == "initial_delay" || old.key == "dialect" ||
             (old.key == "zone" && trigger->key != "cron");
    });
  }
  std::erase_if(table.settings, [&](const Setting& old) {
    return std::ranges::contains(settings, old.key, &Setting::key);
  });
  table.settings.insert(table.settings.end(), settings.begin(), settings.end());
}

}  // namespace

Config::Overrides::Overrides() noexcept = default;

Config::Overrides::Overrides(
    std::initializer_list<std::pair<std::string_view, std::string_view>> values) {
  for (const auto& [key, value] : values) set(key, value);
}

void Config::Overrides::set(std::string_view key, std::string_view value) {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end()) return entries_.push_back({std::string(key), std::string(value)});
  found->value = value;
}

const std::string* Config::Overrides::find(std::string_view key) const noexcept {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  return found != entries_.end() ? &found->value : nullptr;
}

/// By address.
struct Config::SetValues : std::map<std::string, detail::SettingValue> {};

Config Config::load(const std::string& path) {
  if (path.empty()) throw Error("the path of the configuration file is empty");
  std::error_code error;
  const std::string absolute_path = std::filesystem::absolute(path, error);
  Config config;
  config.file_ = read_file(path, error ? path : absolute_path);
  return config;
}

Config Config::reloaded() const {
  Config config = *this;
  if (file_) config.file_ = read_file(file_->path, file_->absolute_path);
  return config;
}

template <class T>
Config& Config::put(std::string_view key, T value) try {
  if (set_.use_count() != 1) set_ = std::make_shared<SetValues>(set_ ? *set_ : SetValues());
  std::atomic_thread_fence(std::memory_order_acquire);  // After the reads of copies that have gone.
  set_->insert_or_assign(Address::parse(key).text(), std::move(value));
  return *this;
} catch (const Error& error) {
  detail::fail_at(place_of_set(key),
                  std::format("{} (a placeholder's value with this key is set as \"values.{}\")",
                              error.what(), key));
}
template Config& Config::put(std::string_view, bool);
template Config& Config::put(std::string_view, std::int64_t);
template Config& Config::put(std::string_view, Duration);

Config& Config::set(std::string_view key, std::string_view value) {
  return put(key, std::string(value));
}

std::optional<std::string> Config::find(std::string_view key) const {
  std::vector<std::string> addresses{Address{detail::Section::values, "", std::string(key)}.text()};
  try {
    addresses.push_back(Address::parse(key).text());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is no setting, but may be a value
  }
  for (const std::string& address : addresses) {
    if (set_ && set_->contains(address)) return detail::to_text(set_->at(address));
  }
  for (const std::string& address : addresses) {
    if (const Setting* setting = file_ ? file_->find(address) : nullptr) {
      return detail::to_text(setting->value);
    }
  }
  return std::nullopt;
}

std::string Config::resolve(std::string_view text, const Overrides& overrides) const {
  using Found = std::optional<detail::PlaceholderValue>;
  return detail::fill_placeholders(text, [&](const std::string& key) -> Found {
    if (const std::string* found = overrides.find(key)) return {{*found}};
    if (auto found = find(key)) return {{std::move(*found)}};
    // The environment holds passwords, in which any character may occur.
    if (const char* found = environment_value(key)) return {{.text = found, .literal = true}};
    return std::nullopt;
  });
}

Config detail::ConfigAccess::without_file(Config config) {
  config.file_.reset();
  return config;
}

std::vector<Table> detail::ConfigAccess::tables(const Config& config) {
  std::map<std::pair<Section, std::string>, std::vector<Setting>> from_code;
  for (const auto& [text, value] : config.set_ ? *config.set_ : Config::SetValues()) {
    const Address address = Address::parse(text);
    if (address.section == Section::values) continue;
    from_code[{address.section, address.name}].push_back({address.key, value, place_of_set(text)});
  }
  std::vector<Table> tables = config.file_ ? config.file_->tables() : std::vector<Table>();
  for (Table& table : tables) {
    if (const auto node = from_code.extract({table.section, table.name}))
      lay_over(table, node.mapped());
  }
  for (const auto& [id, settings] : from_code) {
    tables.push_back(
        {.section = id.first, .name = id.second, .where = settings[0].where, .settings = settings});
  }
  return tables;
}

}  // namespace mainspring
