#include <mainspring/detail/owned.hpp>

namespace mainspring::reflect::detail {
namespace {

std::string& string_in(TextRoom room) noexcept {
  return *std::launder(reinterpret_cast<std::string*>(room.bytes));
}

std::string& put_string(TextRoom room, std::string&& text) noexcept {
  room.last() = TextRoom::is_string;
  return *::new (static_cast<void*>(room.bytes)) std::string(std::move(text));
}

}  // namespace

void TextRoom::fill(std::string_view text) const {
  if (text.size() < size) {
    last() = static_cast<char>(text.copy(bytes, text.size()));
  } else {
    put_string(*this, std::string(text));
  }
}

void TextRoom::fill(std::string&& text) const {
  if (text.size() < size) return fill(std::string_view(text));
  put_string(*this, std::move(text));
}

void TextRoom::take_string_from(TextRoom other) const noexcept {
  put_string(*this, std::move(string_in(other)));
}

void TextRoom::destroy_string() const noexcept { std::destroy_at(&string_in(*this)); }

std::string_view TextRoom::view() const noexcept {
  if (last() == is_string) return string_in(*this);
  return {bytes, static_cast<unsigned char>(last())};
}

std::string TextRoom::pass(Body& body) const {
  constexpr std::size_t longest_copy = 4096;
  const std::string_view text = view();
  if (text.size() <= longest_copy || body.keeps_arguments) return std::string(text);
  body.is_spent = true;
  return std::move(string_in(*this));
}

std::string& TextRoom::string() const {
  return last() == is_string ? string_in(*this) : put_string(*this, std::string(view()));
}

}  // namespace mainspring::reflect::detail
