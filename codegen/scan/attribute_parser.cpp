#include "scan/attribute_parser.hpp"

#include "scan/literal.hpp"

#include <format>

namespace mainspring::codegen {
namespace {

using Tokens = std::span<const Token>;

ParseError::Range range_of(Tokens tokens) {
  return {tokens.front().offset, tokens.back().end() - tokens.front().offset};
}

[[noreturn]] void fail(Tokens tokens, const std::string& message) {
  throw ParseError(message, range_of(tokens));
}

// Commas inside brackets do not count, nor those inside the `<...>` that follows a name.
std::vector<Tokens> split_at_commas(Tokens tokens) {
  std::size_t closers_left = 0;
  for (const Token& token : tokens) closers_left += token.is(">") ? 1U : 0U;
  std::vector<Tokens> pieces;
  std::size_t start = 0;
  std::size_t angles = 0;
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    depth += tokens[i].nesting();
    if (depth < 0) fail(tokens.subspan(i, 1), "this bracket closes nothing");
    if (tokens[i].is(">")) --closers_left;
    if (depth > 0) continue;
    if (tokens[i].is("<") && i > 0 && tokens[i - 1].kind == Token::Kind::identifier) ++angles;
    if (tokens[i].is(">") && angles > 0) --angles;
    if (tokens[i].is(",") && (angles == 0 || closers_left == 0)) {
      pieces.push_back(tokens.subspan(start, i - start));
      start = i + 1;
    }
  }
  if (depth > 0) fail(tokens, "a bracket is not closed");
  pieces.push_back(tokens.subspan(start));
  std::erase_if(pieces, [](Tokens piece) { return piece.empty(); });
  return pieces;
}

std::optional<Value> literal_value(Tokens tokens) {
  const Token& last = tokens.back();
  if (tokens.size() == 1 && (last.is("true") || last.is("false"))) return last.is("true");
  if (tokens.size() == 1 && last.kind == Token::Kind::character && last.text.size() > 4) {
    fail(tokens, "a string needs double quotes");
  }
  const bool has_sign = tokens.front().is("-") || tokens.front().is("+");
  if (last.kind == Token::Kind::number && tokens.size() == (has_sign ? 2 : 1)) {
    return number_value(last, tokens.front().is("-"));
  }
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::string) return std::nullopt;
  }
  std::string text;
  for (const Token& token : tokens) text += string_value(token);
  return text;
}

// Durations are spelled out, since they need no `using` in an attribute.
std::string expression_text(Tokens tokens) {
  std::string text;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (i > 0 && tokens[i].offset > tokens[i - 1].end()) text += ' ';
    const auto value =
        tokens[i].kind == Token::Kind::number ? number_value(tokens[i]) : std::nullopt;
    if (const auto* duration = value ? std::get_if<Duration>(&*value) : nullptr) {
      text += std::format("::std::chrono::nanoseconds({})", duration->count());
    } else {
      text += tokens[i].text;
    }
  }
  return text;
}

bool starts_with_key(Tokens tokens) {
  return tokens.size() > 1 && tokens[0].kind == Token::Kind::identifier && tokens[1].is("=") &&
         (tokens.size() == 2 || !tokens[2].is("="));
}

ParsedArgument parse_argument(Tokens tokens) {
  ParsedArgument argument;
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::directive_start || token.kind == Token::Kind::directive_end) {
      fail(tokens, "a preprocessor directive cannot stand here");
    }
  }
  if (tokens.size() > 1 && tokens[1].is(":")) {
    fail(tokens.subspan(1, 1), "write '=' between a key and its value");
  }
  if (starts_with_key(tokens)) {
    argument.key = tokens[0].text;
    argument.key_range = range_of(tokens.first(1));
    if (tokens.size() == 2) fail(tokens, std::format("'{}' needs a value", argument.key));
    tokens = tokens.subspan(2);
  }
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (starts_with_key(tokens.subspan(i))) {
      fail(tokens.subspan(i, 1), std::format("a comma is missing before '{}'", tokens[i].text));
    }
  }
  argument.value_range = range_of(tokens);
  if (argument.key.empty()) argument.key_range = argument.value_range;
  argument.value = literal_value(tokens);
  if (!argument.value) argument.expression = expression_text(tokens);
  return argument;
}

}  // namespace

std::vector<ParsedAttribute> parse_attribute_list(std::string_view text) {
  const std::vector<Token> tokens = tokenise(text);
  std::vector<ParsedAttribute> attributes;
  for (const Tokens piece : split_at_commas(tokens)) {
    if (piece.front().kind != Token::Kind::identifier) fail(piece, "expected an attribute's name");
    std::string name(piece.front().text);
    std::size_t next = 1;
    for (; next + 1 < piece.size() && piece[next].is("::"); next += 2) {
      name.append("::").append(piece[next + 1].text);
    }
    const Tokens rest = piece.subspan(next);
    attributes.push_back({std::move(name), {rest.begin(), rest.end()}});
  }
  return attributes;
}

std::vector<ParsedArgument> parse_arguments(Tokens tokens) {
  if (tokens.empty()) return {};
  if (!tokens.front().is("(") || !tokens.back().is(")")) {
    fail(tokens, "an attribute's arguments go in parentheses, and a comma parts it from the next");
  }
  std::vector<ParsedArgument> arguments;
  for (const Tokens piece : split_at_commas(tokens.subspan(1, tokens.size() - 2))) {
    arguments.push_back(parse_argument(piece));
  }
  return arguments;
}

}  // namespace mainspring::codegen
