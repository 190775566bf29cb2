// The first line is the text. The lines after it are the values of the keys "a", "b" and so on.
#include "config/placeholders.hpp"

#include "fuzz.hpp"

#include <map>

using namespace mainspring::detail;

namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("${")) result += '$';
    result += text[i];
  }
  return result;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view rest = as_text(data, size);
  const auto next_line = [&] {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    return line;
  };
  const std::string_view text = next_line();
  std::map<std::string, PlaceholderValue> values;
  for (char key = 'a'; key <= 'z' && !rest.empty(); ++key) values[{key}].text = next_line();

  bool found_one = false;
  const PlaceholderLookup lookup = [&](const std::string& key) -> std::optional<PlaceholderValue> {
    const auto found = values.find(key);
    if (found == values.end()) return std::nullopt;
    found_one = true;
    return found->second;
  };
  const auto filled = try_parse(text, [&](auto t) { return fill_placeholders(t, lookup); });
  if (!has_placeholder(text)) {
    require(filled == text, "a text without placeholders is unchanged");
  } else if (filled) {
    require(filled->size() <= max_filled_size, "the result is within the limit");
  }
  if (!found_one) {
    const auto defaults = try_parse(text, fill_defaults).value_or(std::nullopt);
    require(defaults == filled, "the tool and the runtime agree on defaults");
  }
  if (const std::string literal = escaped(text); literal.size() <= max_filled_size) {
    require(fill_placeholders(literal, lookup) == text, "any text can be escaped");
  }
  return 0;
}
