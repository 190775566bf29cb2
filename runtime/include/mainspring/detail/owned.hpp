#pragma once

#include <mainspring/detail/call.hpp>
#include <mainspring/task.hpp>

#include <cstring>
#include <span>
#include <string>
#include <vector>

/// How an async call holds its arguments until it runs.
namespace mainspring::reflect::detail {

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
  explicit Owned(A&& argument) : value_(static_cast<A&&>(argument)) {}
  A&& lend() noexcept { return static_cast<A&&>(value_); }

 private:
  V value_;
};

/// The view is remade on lending, since moving the storage may move its elements.
template <class A, class Storage, class View = std::remove_cvref_t<A>>
class OwnedView {
 public:
  explicit OwnedView(View view) : storage_(view.begin(), view.end()), view_(view) {}
  A&& lend() noexcept { return static_cast<A&&>(view_ = View(storage_.data(), storage_.size())); }

 private:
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
  explicit Owned(const char* text) : storage_(text != nullptr ? text : ""), text_(text) {}
  A&& lend() noexcept {
    if (text_ != nullptr) text_ = storage_.c_str();
    return static_cast<A&&>(text_);
  }

 private:
  std::string storage_;
  const char* text_;
};

/// Room for short text, or else for a std::string. The last byte is the text's length, or says that
/// it is a string. What touches a string is not inline, which keeps generated code quick to
/// compile.
struct TextRoom {
  static constexpr char is_string = 127;

  char* bytes;
  std::size_t size;

  [[nodiscard]] char& last() const noexcept { return bytes[size - 1]; }
  void fill(std::string_view text) const;
  void fill(std::string&& text) const;
  void take_string_from(TextRoom other) const noexcept;
  void destroy_string() const noexcept;
  [[nodiscard]] std::string_view view() const noexcept;
  /// Makes the text a string in place, if it is none yet.
  [[nodiscard]] std::string& string() const;
};

/// Holds short text in `size` bytes of its own. Memory that one thread allocates and another frees
/// costs more than all the rest of a call.
template <class A, std::size_t size>
class OwnedText {
  static_assert(size > sizeof(std::string) && size <= TextRoom::is_string);

 public:
  explicit OwnedText(A&& text) { room().fill(static_cast<A&&>(text)); }
  OwnedText(OwnedText&& other) noexcept {
    std::memcpy(bytes_, other.bytes_, size);
    if (room().last() == TextRoom::is_string) room().take_string_from(other.room());
  }
  ~OwnedText() {
    if (room().last() == TextRoom::is_string) room().destroy_string();
  }

  // The result lives as long as this does, because a coroutine may keep a reference to it.
  decltype(auto) lend() {
    if constexpr (std::is_same_v<std::remove_cv_t<A>, std::string_view>) {
      return room().view();
    } else {
      return static_cast<A&&>(room().string());
    }
  }

 private:
  TextRoom room() noexcept { return {bytes_, size}; }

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
