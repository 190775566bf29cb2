#pragma once

#include <mainspring/detail/call.hpp>
#include <mainspring/task.hpp>

#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace mainspring::detail {

template <class... A>
inline constexpr bool moves_quietly<std::basic_string<A...>> = true;
template <class T>
inline constexpr bool moves_quietly<std::vector<T>> = true;
template <class T>
inline constexpr bool moves_quietly<std::shared_ptr<T>> = true;
template <class T>
inline constexpr bool moves_quietly<std::unique_ptr<T>> = true;

}  // namespace mainspring::detail

/// How a call of a method holds its arguments, and passes them to the body.
namespace mainspring::reflect::detail {

using mainspring::detail::Body, mainspring::detail::largest_block;

/// Whether the tool has seen that a method's arguments can be copied. A struct that holds a
/// container of move-only things only claims that, so `is_copy_constructible` is no proof.
enum class Copying { unknown, possible };

/// Such an argument is always copied, so that RetryAfter works without `retries`.
inline bool is_cheap_to_copy(const std::string& text) noexcept {
  return text.size() <= largest_block;
}
inline bool is_cheap_to_copy(const auto& /*other*/) noexcept { return false; }

/// Gives `value` to a parameter of type `A`: as a copy if it will be needed again, and can be one.
template <class A, Copying copying, class V>
decltype(auto) pass_on(V& value, [[maybe_unused]] Body& body) {
  if constexpr (std::is_lvalue_reference_v<A>) {
    return static_cast<A>(value);
  } else if constexpr (std::is_trivially_copyable_v<V> && std::is_copy_constructible_v<V>) {
    return static_cast<A&&>(value);
  } else if constexpr (!std::is_reference_v<A> && std::is_copy_constructible_v<V> &&
                       (copying == Copying::possible || std::is_same_v<V, std::string>)) {
    if (body.keeps_arguments || is_cheap_to_copy(value)) return V(std::as_const(value));
    body.is_spent = true;
    return V(std::move(value));
  } else {
    body.is_spent = true;
    return static_cast<A&&>(value);
  }
}

/// An async call's own copy of an argument for a parameter of type `A`. The tool refuses what would
/// dangle; the assertions catch it where a template's arguments decide.
template <class A, class V = std::remove_cvref_t<A>>
class Owned {
  static_assert(!std::is_lvalue_reference_v<A> || std::is_const_v<std::remove_reference_t<A>>,
                "an [[async]] method cannot take a mutable reference: take a value, or lend the "
                "object with std::reference_wrapper");
  static_assert(!std::is_pointer_v<V> || std::is_function_v<std::remove_pointer_t<V>>,
                "an [[async]] method cannot take a raw pointer: take a value or a smart pointer, "
                "or lend the object with std::reference_wrapper");
  static_assert(!std::is_reference_v<A> || !std::is_polymorphic_v<V> || std::is_final_v<V>,
                "an [[async]] method cannot take a polymorphic class by reference, as its copy "
                "would be sliced: take a smart pointer");
  static_assert(std::is_constructible_v<V, A&&>,
                "an [[async]] call copies what it takes by const reference, and moves the rest: "
                "take this type by value, or by a smart pointer");

 public:
  static constexpr bool moves_quietly = mainspring::detail::moves_quietly<V>;

  explicit Owned(A&& argument) : value_(static_cast<A&&>(argument)) {}
  template <Copying copying>
  decltype(auto) pass(Body& body) {
    return pass_on<A, copying>(value_, body);
  }
  const void* address(std::string_view& /*text*/) const noexcept { return std::addressof(value_); }

 private:
  V value_;
};

/// The view is remade at each use, since moving the storage may move its elements.
template <class A, class Storage, class View = std::remove_cvref_t<A>>
class OwnedView {
 public:
  static constexpr bool moves_quietly = true;

  explicit OwnedView(View view) : storage_(view.begin(), view.end()), view_(view) {}
  template <Copying>
  A&& pass(Body& /*body*/) noexcept {
    return static_cast<A&&>(view());
  }
  const void* address(std::string_view& /*text*/) noexcept { return &view(); }

 private:
  View& view() noexcept { return view_ = View(storage_.data(), storage_.size()); }

  Storage storage_;
  View view_;
};

/// std::vector<bool> has no array of bool to view.
template <class Bool>
class Bools {
 public:
  template <class Iterator>
  Bools(Iterator first, Iterator last)
      : size_(static_cast<std::size_t>(last - first)), data_(std::make_unique<Bool[]>(size_)) {
    std::uninitialized_copy(first, last, data_.get());
  }
  [[nodiscard]] const Bool* data() const noexcept { return data_.get(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  std::size_t size_;
  std::unique_ptr<Bool[]> data_;
};

template <class A, class Char, class Traits>
class Owned<A, std::basic_string_view<Char, Traits>>
    : public OwnedView<A, std::basic_string<Char, Traits>> {
  using Owned::OwnedView::OwnedView;
};

template <class A, class Element, std::size_t extent>
class Owned<A, std::span<Element, extent>>
    : public OwnedView<A, std::conditional_t<std::is_same_v<Element, const bool>, Bools<bool>,
                                             std::vector<std::remove_const_t<Element>>>> {
  static_assert(std::is_const_v<Element>,
                "an [[async]] method cannot take a mutable span: take std::span<const T>");
  using Owned::OwnedView::OwnedView;
};

template <class A>
class Owned<A, const char*> {
 public:
  static constexpr bool moves_quietly = true;

  explicit Owned(const char* text) : storage_(text != nullptr ? text : ""), text_(text) {}
  template <Copying>
  A&& pass(Body& /*body*/) noexcept {
    return static_cast<A&&>(text());
  }
  const void* address(std::string_view& /*text*/) noexcept { return &text(); }

 private:
  const char*& text() noexcept { return text_ = text_ != nullptr ? storage_.c_str() : nullptr; }

  std::string storage_;
  const char* text_;
};

/// Not inline: where GCC knows a bound on the length, it copies byte by byte.
std::string_view copy_text(std::string_view text, void* to) noexcept;

/// Holds short text in `size` bytes of its own, longer text in a block, and the longest as a
/// std::string. Memory that one thread allocates and another frees costs more than all the rest of
/// a call.
template <class A, std::size_t size>
class OwnedText {
 public:
  static constexpr bool moves_quietly = true;

  explicit OwnedText(A&& text) {
    if (text.size() < size) {
      length() = static_cast<char>(copy_text(text, bytes_).size());
    } else if (text.size() <= largest_block) {
      ::new (static_cast<void*>(bytes_)) auto(
          copy_text(text, mainspring::detail::take_block(text.size())));
      length() = is_in_block;
    } else {
      put(std::string(static_cast<A&&>(text)));
    }
  }
  OwnedText(OwnedText&& other) noexcept {
    std::memcpy(bytes_, other.bytes_, size);
    if (length() == is_string) put(std::move(other.string()));
    if (length() == is_in_block) other.length() = 0;
  }
  ~OwnedText() {
    if (length() == is_string) string().~basic_string();
    free_block();
  }

  // A reference lives as long as this does, because a coroutine may keep it.
  template <Copying copying>
  decltype(auto) pass([[maybe_unused]] Body& body) {
    if constexpr (is_view) {
      return view();
    } else if constexpr (std::is_reference_v<A>) {
      return static_cast<A>(string());
    } else {
      return length() == is_string ? pass_on<A, copying>(string(), body) : std::string(view());
    }
  }
  const void* address(std::string_view& text) {
    return is_view ? static_cast<const void*>(&(text = view())) : &string();
  }

 private:
  static constexpr bool is_view = std::is_same_v<std::remove_cv_t<A>, std::string_view>;
  /// In place of a length.
  static constexpr char is_string = 127, is_in_block = 126;
  static_assert(size > sizeof(std::string) && size <= is_in_block);

  char& length() noexcept { return bytes_[size - 1]; }
  void put(std::string&& text) noexcept {
    length() = is_string;
    ::new (static_cast<void*>(bytes_)) std::string(std::move(text));
  }
  void free_block() noexcept {
    if (length() == is_in_block)
      mainspring::detail::give_block(const_cast<char*>(view().data()), view().size());
  }
  std::string& string() {
    if (length() != is_string) {
      std::string text(view());
      free_block();
      put(std::move(text));
    }
    return *std::launder(reinterpret_cast<std::string*>(bytes_));
  }
  std::string_view view() {
    if (length() == is_string) return *std::launder(reinterpret_cast<std::string*>(bytes_));
    if (length() == is_in_block) return *std::launder(reinterpret_cast<std::string_view*>(bytes_));
    return {bytes_, static_cast<unsigned char>(length())};
  }

  alignas(std::string) char bytes_[size];
};

template <class A>
inline constexpr bool is_plain_text =
    std::is_same_v<std::remove_cv_t<A>, std::string> || std::is_same_v<A, const std::string&> ||
    std::is_same_v<std::remove_cv_t<A>, std::string_view>;

/// The bytes that each text among `All` can have, if the call is still to fit inside a Task.
template <class... All>
constexpr std::size_t room_for_text() {
  constexpr std::size_t word = sizeof(void*);
  constexpr std::size_t words =
      (Task::inline_size - sizeof(mainspring::detail::WorkGuard)) / word - 1;
  const std::size_t texts = (std::size_t{is_plain_text<All>} + ...);
  const std::size_t others =
      ((is_plain_text<All> ? 0 : (sizeof(Owned<All>) + word - 1) / word) + ...);
  return texts == 0 || others > words ? 0 : (words - others) / texts * word;
}

/// What holds the argument for `A`, one of the parameters `All`.
template <class A, class... All>
using Argument =
    std::conditional_t<(is_plain_text<A> && room_for_text<All...>() > sizeof(std::string)),
                       OwnedText<A, room_for_text<All...>()>, Owned<A>>;

}  // namespace mainspring::reflect::detail
