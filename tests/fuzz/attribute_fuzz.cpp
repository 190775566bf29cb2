#include "scan/attribute_parser.hpp"
#include "scan/outline.hpp"

#include "fuzz.hpp"

using namespace mainspring;
using namespace mainspring::codegen;

namespace {

void check_tokens(std::string_view text) {
  std::size_t end = 0;
  for (const Token& token : tokenise(text)) {
    require(token.offset >= end, "tokens are in order and do not overlap");
    require(text.substr(token.offset, token.text.size()) == token.text, "a token is its own text");
    end = token.end();
  }
}

void check_attributes(std::string_view list) {
  try_parse(list, [](std::string_view text) {
    for (const ParsedAttribute& attribute : parse_attribute_list(text)) {
      classify(attribute.name, {});
      for (const ParsedArgument& argument : parse_arguments(attribute.rest)) {
        const auto [offset, length] = argument.value_range;
        require(offset + length <= text.size(), "a value lies in the text");
        require(argument.value.has_value() == argument.expression.empty(),
                "an argument is either a literal or an expression");
      }
    }
    return true;
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = as_text(data, size);
  check_tokens(text);
  check_attributes(text);
  for (const Site& site : outline_of(text).sites) {
    require(may_have_attributes(text), "the quick test misses no attribute");
    require(site.begin < site.end && site.end <= text.size(), "an attribute lies in the text");
    check_attributes(text.substr(site.begin, site.end - site.begin));
  }
  return 0;
}
