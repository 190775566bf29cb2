#include "base/text.hpp"
#include "config/document.hpp"

#include <toml++/toml.h>

#include <format>
#include <sstream>

namespace mainspring::detail {
namespace {

constexpr int max_nesting = 16;

// Returns the index of the last character of the string that opens at `start`.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char mark = text[start];
  const std::string triple(3, mark);
  const bool multiline = text.substr(start, 3) == triple;
  for (std::size_t i = start + (multiline ? 3 : 1); i < text.size(); ++i) {
    if (mark == '"' && text[i] == '\\') {
      ++i;
    } else if (!multiline && text[i] == mark) {
      return i;
    } else if (multiline && text.substr(i, 3) == triple) {
      return std::min(text.find_first_not_of(mark, i), text.size()) - 1;
    }
  }
  return text.size();
}

// toml++ recurses once for each part of a dotted key, with no limit, so this is checked first.
void check_nesting(std::string_view text, const std::string& path) {
  int dots = 0, brackets = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || c == '\'') i = end_of_string(text, i);
    if (c == '#') i = std::min(text.find('\n', i), text.size()) - 1;
    if (c == '=' || c == ',' || c == '\n') dots = 0;
    if (c == '.') ++dots;
    if (c == '[' || c == '{') ++brackets;
    if (c == ']' || c == '}') --brackets;
    if (dots >= max_nesting || brackets > max_nesting) {
      fail_at(std::format("{}:{}", path, std::ranges::count(text.substr(0, i), '\n') + 1),
              std::format("keys or values nest more than {} deep", max_nesting));
    }
  }
}

std::string syntax_advice(std::string_view description) {
  const auto says = [&](std::string_view part) { return description.contains(part); };
  if (says("utf-8") || says("\\u0000")) return "; save the file as UTF-8";
  if (says("table header") && says("saw ':'")) {
    return R"(; put the name in quotes, as in [jobs."Orders::poll"])";
  }
  if (says("integer") || says("value type") || says("floating-point")) {
    return R"(; text and durations need quotes, as in "5s")";
  }
  return "";
}

class TomlReader {
 public:
  explicit TomlReader(const std::string& path) : path_(path) {}

  Document read(std::string_view text) {
    check_nesting(text, path_);
    try {
      const toml::table root = toml::parse(text);
      for (const auto& [key, node] : in_file_order(root)) read_section(*key, *node);
    } catch (const toml::parse_error& error) {
      fail_at(place(error.source()), error.what() + syntax_advice(error.description()));
    }
    return std::move(document_);
  }

 private:
  using Member = std::pair<const toml::key*, const toml::node*>;

  static std::vector<Member> in_file_order(const toml::table& table) {
    std::vector<Member> members;
    for (const auto& [key, node] : table) members.emplace_back(&key, &node);
    std::ranges::sort(members, [](const Member& a, const Member& b) {
      return a.first->source().begin < b.first->source().begin;
    });
    return members;
  }

  [[nodiscard]] std::string place(const toml::source_region& region) const {
    return std::format("{}:{}:{}", path_, region.begin.line, region.begin.column);
  }

  void read_section(const toml::key& key, const toml::node& node) {
    const std::string where = place(key.source());
    const auto section = find_section(key.str());
    if (!section) {
      fail_at(where, std::format("unknown {} {}{}", node.is_value() ? "top-level key" : "table",
                                 quote(key.str()), suggest_or_list(key.str(), section_names())));
    }
    const std::string header = std::format("[{}{}]", key.str(), has_names(*section) ? ".NAME" : "");
    if (!node.is_table()) fail_at(where, quote(key.str()) + " must be a table: write " + header);
    if (!has_names(*section)) return read_table({*section, "", where}, *node.as_table());
    for (const auto& [name, member] : in_file_order(*node.as_table())) {
      const Table table{*section, std::string(trim(name->str())), place(name->source())};
      if (table.name.empty()) fail_at(table.where, "a name must not be empty");
      if (!member->is_table())
        fail_at(table.where, quote(name->str()) + " must stand under " + header);
      read_table(table, *member->as_table());
    }
  }

  void read_table(const Table& table, const toml::table& members) {
    read_members(document_.add_table(table), table.section, "", members);
  }

  void read_members(std::size_t table, Section section, const std::string& prefix,
                    const toml::table& members) {
    for (const auto& [key, node] : in_file_order(members)) {
      const std::string name = prefix + std::string(key->str());
      const std::string where = place(key->source());
      const bool free_form = section == Section::values || section == Section::admin;
      if (!node->is_table()) {
        document_.add(table, {name, value_of(*node), where});
      } else if (free_form) {
        read_members(table, section, name + ".", *node->as_table());
      } else {
        fail_at(where, "unknown table " + quote(name) + "; put a name that has dots in quotes");
      }
    }
  }

  // An array becomes a list with commas, as a placeholder or `Config::set` would give it.
  [[nodiscard]] SettingValue value_of(const toml::node& node) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* integer = node.as_integer()) return integer->get();
    if (const auto* real = node.as_floating_point()) return real->get();
    if (const auto* flag = node.as_boolean()) return flag->get();
    std::ostringstream text;
    if (const auto* date = node.as_date()) text << date->get();
    if (const auto* time = node.as_time()) text << time->get();
    if (const auto* instant = node.as_date_time()) text << instant->get();
    if (const auto* array = node.as_array()) {
      for (const char* separator = ""; const toml::node& item : *array) {
        if (!item.is_value()) fail_at(place(item.source()), "an array can hold only plain values");
        text << std::exchange(separator, ", ") << to_text(value_of(item));
      }
    }
    return text.str();
  }

  const std::string& path_;
  Document document_;
};

}  // namespace

Document read_toml(std::string_view text, const std::string& path) {
  return TomlReader(path).read(text);
}

}  // namespace mainspring::detail
