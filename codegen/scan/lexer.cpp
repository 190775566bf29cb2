#include "scan/lexer.hpp"

#include <string>

namespace mainspring::codegen {
namespace {

constexpr std::size_t longest_raw_delimiter = 16;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_newline(char c) { return c == '\n' || c == '\r'; }
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
bool is_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

bool is_encoding(std::string_view prefix) {
  return prefix.empty() || prefix == "u8" || prefix == "u" || prefix == "U" || prefix == "L";
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  std::vector<Token> run() && {
    while (at_ < text_.size()) {
      if (is_newline(peek())) {
        end_line();
        ++at_;
      } else if (!skip_space()) {
        const std::size_t start = at_;
        const Token::Kind kind = read_token();
        tokens_.push_back({kind, text_.substr(start, at_ - start), start});
        line_is_empty_ = false;
      }
    }
    end_line();
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] bool at_line_end() const { return at_ >= text_.size() || is_newline(peek()); }

  void skip_past(std::string_view closer) {
    const std::size_t found = text_.find(closer, at_);
    at_ = found == std::string_view::npos ? text_.size() : found + closer.size();
  }

  void end_line() {
    if (in_directive_) tokens_.push_back({Token::Kind::directive_end, {}, at_});
    in_directive_ = false;
    line_is_empty_ = true;
  }

  bool skip_splice() {
    if (peek() != '\\') return false;
    std::size_t ahead = 1;
    while (is_blank(peek(ahead))) ++ahead;
    if (!is_newline(peek(ahead))) return false;
    at_ += ahead + (peek(ahead) == '\r' && peek(ahead + 1) == '\n' ? 2 : 1);
    return true;
  }

  bool skip_space() {
    if (is_blank(peek())) {
      ++at_;
    } else if (peek() == '/' && peek(1) == '*') {
      at_ += 2;
      skip_past("*/");
    } else if (peek() == '/' && peek(1) == '/') {
      while (!at_line_end()) {
        if (!skip_splice()) ++at_;
      }
    } else {
      return skip_splice();
    }
    return true;
  }

  Token::Kind read_token() {
    const char first = peek();
    if (first == '#' && line_is_empty_) {
      ++at_;
      in_directive_ = true;
      return Token::Kind::directive_start;
    }
    if ((first == '<' || first == '"') && follows_include()) {
      const char closer = first == '<' ? '>' : '"';
      ++at_;
      while (!at_line_end() && text_[at_++] != closer) continue;
      return Token::Kind::header_name;
    }
    if (is_digit(first) || (first == '.' && is_digit(peek(1)))) return read_number();

    const std::string_view word = read_word();
    if (peek() == '"' && word.ends_with('R') && is_encoding(word.substr(0, word.size() - 1))) {
      return read_raw_string();
    }
    if ((peek() == '"' || peek() == '\'') && is_encoding(word)) return read_quoted();
    if (!word.empty()) return Token::Kind::identifier;
    at_ += first == ':' && peek(1) == ':' ? 2U : 1U;
    return Token::Kind::punctuation;
  }

  [[nodiscard]] bool follows_include() const {
    return in_directive_ && tokens_.back().is("include") &&
           tokens_[tokens_.size() - 2].kind == Token::Kind::directive_start;
  }

  std::string_view read_word() {
    const std::size_t start = at_;
    while (is_word(peek())) ++at_;
    return text_.substr(start, at_ - start);
  }

  Token::Kind read_number() {
    for (++at_;; ++at_) {
      const bool in_exponent =
          (peek() == '+' || peek() == '-') && std::string_view("eEpP").contains(text_[at_ - 1]);
      const bool separator = peek() == '\'' && is_word(peek(1));
      if (!is_word(peek()) && peek() != '.' && !in_exponent && !separator) break;
    }
    return Token::Kind::number;
  }

  // An unclosed quote, as in prose under `#if 0`, ends with its line.
  Token::Kind read_quoted() {
    const char quote = text_[at_++];
    while (!at_line_end()) {
      if (skip_splice()) continue;
      const char c = text_[at_++];
      if (c == quote) break;
      if (c == '\\' && !at_line_end()) ++at_;
    }
    read_word();
    return quote == '"' ? Token::Kind::string : Token::Kind::character;
  }

  Token::Kind read_raw_string() {
    const std::string_view head = text_.substr(at_ + 1, longest_raw_delimiter + 1);
    const std::size_t open = head.find('(');
    if (open == std::string_view::npos) return read_quoted();
    at_ += open + 2;
    skip_past(')' + std::string(head.substr(0, open)) + '"');
    read_word();
    return Token::Kind::string;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  bool line_is_empty_ = true;
  bool in_directive_ = false;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenise(std::string_view text) { return Lexer(text).run(); }

}  // namespace mainspring::codegen
