#pragma once

#include <mainspring/future.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <variant>

namespace mainspring {
class CallSite;

namespace detail {
class Body;

/// Runs a stored call, once its arguments are decoded.
class Replay {
 public:
  virtual void run(Body& body) = 0;

 protected:
  ~Replay() = default;
};
}  // namespace detail
}  // namespace mainspring

/// The tables that `mainspring generate` writes. They are constant data with static storage, so any
/// thread may read them at any time, and so may a constant expression.
namespace mainspring::reflect {

/// The layout of the tables. Generated code asserts it.
inline constexpr int format = 2;

/// A string keeps its `${...}` placeholders.
using Value = std::variant<bool, std::int64_t, double, std::chrono::nanoseconds, std::string_view>;

struct Argument {
  /// Empty if the argument is positional.
  std::string_view key;
  Value value;
};

struct Location {
  std::string_view file;
  int line = 0;
  int column = 0;
};

namespace detail {

template <class T>
constexpr const char* signature() noexcept {
  return __PRETTY_FUNCTION__;
}

template <class T>
constexpr const T* find_named(std::span<const T> items, std::string_view name) noexcept {
  for (const T& item : items) {
    if (item.name == name) return &item;
  }
  return nullptr;
}

}  // namespace detail

struct Annotation {
  /// Bare for Mainspring's own ("scheduled"); with its namespace for users' ("myapp::route").
  std::string_view name;
  std::span<const Argument> arguments;
  Location location;

  /// The value of `key`, or null. An empty key finds the first positional argument.
  [[nodiscard]] constexpr const Value* find(std::string_view key) const noexcept {
    for (const Argument& argument : arguments) {
      if (argument.key == key) return &argument.value;
    }
    return nullptr;
  }

  /// The value of `key` if there is one and it is a `T`, one of Value's alternatives.
  template <class T>
  [[nodiscard]] constexpr std::optional<T> get(std::string_view key = {}) const {
    for (const Argument& argument : arguments) {
      if (argument.key == key && std::holds_alternative<T>(argument.value)) {
        return std::get<T>(argument.value);
      }
    }
    return std::nullopt;
  }
};

/// The type of a parameter, a result or a field. It may be incomplete.
class Type {
 public:
  enum class Reference { none, lvalue, rvalue };

  template <class T>
  static constexpr Type of(std::string_view name = {}) noexcept {
    using Bare = std::remove_cvref_t<T>;
    return {name, &typeid(Bare*), detail::signature<Bare>(),
            std::is_lvalue_reference_v<T>   ? Reference::lvalue
            : std::is_rvalue_reference_v<T> ? Reference::rvalue
                                            : Reference::none,
            std::is_const_v<std::remove_reference_t<T>>};
  }

  /// As the declaration spells it.
  [[nodiscard]] constexpr std::string_view name() const noexcept { return name_; }
  [[nodiscard]] constexpr Reference reference() const noexcept { return reference_; }
  /// Whether it, or what it refers to, is const.
  [[nodiscard]] constexpr bool is_const() const noexcept { return const_; }

  /// That of a pointer to it, without its const and reference.
  [[nodiscard]] constexpr const std::type_info& id() const noexcept { return *id_; }

  /// Whether this is `T`, ignoring const and reference on both sides.
  template <class T>
  [[nodiscard]] constexpr bool is() const noexcept {
    return is(of<T>());
  }
  [[nodiscard]] constexpr bool is(const Type& other) const noexcept {
    // Only type_info is exact across shared libraries, and C++20 compares it only at run time.
    if (std::is_constant_evaluated()) return std::string_view(signature_) == other.signature_;
    return *id_ == *other.id_;
  }

 private:
  constexpr Type(std::string_view name, const std::type_info* id, const char* signature,
                 Reference reference, bool constant) noexcept
      : name_(name), id_(id), signature_(signature), reference_(reference), const_(constant) {}

  std::string_view name_;
  const std::type_info* id_;
  const char* signature_;
  Reference reference_;
  bool const_;
};

struct Parameter {
  /// Empty if the declaration gives none.
  std::string_view name;
  Type type;
};

enum class Access { public_, protected_, private_ };

/// A method of a class `T`, its own or inherited. Each `object` below is a `T*`.
/// <mainspring/invoke.hpp> has the checked way to call it.
struct Method {
  /// Each of `arguments` points at an object of its parameter's decayed type. One that is taken by
  /// value is moved from, unless copying it cannot throw.
  ///
  /// `result` is storage in which the result is constructed (a pointer, for a reference). If it is
  /// null, the result is discarded, and a Future or coroutine is followed to its end by the Future
  /// returned. The argument objects must outlive that Future; the array need not.
  using Call = Future<void> (*)(void* object, void* const* arguments, void* result);

  std::string_view name;
  std::span<const Parameter> parameters{};
  Type result;
  /// Its own, those of the methods that it overrides, and its class's `async`.
  std::span<const Annotation> annotations{};
  Location location{};
  Access access = Access::public_;
  bool is_static = false;
  bool is_const = false;

  /// An ordinary call, which is virtual if the method is.
  Call call = nullptr;

  /// The rest is Mainspring's own. It is null unless the method is async or wrapped, and needs an
  /// object made as `Table<T>::Managed`. This one runs the body on the calling thread.
  Call call_body = nullptr;
  /// What the method calls through. Until that is assigned, the method runs inline.
  CallSite& (*site)(void* object) = nullptr;
  /// For a durable method. Throws DecodeError, before running anything, if the stored arguments no
  /// longer fit.
  void (*replay)(void* object, std::string_view arguments,
                 mainspring::detail::Replay& via) = nullptr;

  /// The first annotation of that name, or null.
  [[nodiscard]] constexpr const Annotation* annotation(std::string_view wanted) const noexcept {
    return detail::find_named(annotations, wanted);
  }
};

/// A data member of a class `T`.
struct Field {
  std::string_view name;
  Type type;
  std::span<const Annotation> annotations{};
  Location location{};
  Access access = Access::public_;
  bool is_static = false;
  /// Where the member of `object`, a `T*`, lies.
  void* (*address)(void* object) = nullptr;

  /// The first annotation of that name, or null.
  [[nodiscard]] constexpr const Annotation* annotation(std::string_view wanted) const noexcept {
    return detail::find_named(annotations, wanted);
  }

  /// The member of `object`, a `T*`; or null if it is no `V`, or is const while `V` is not.
  template <class V>
  [[nodiscard]] V* get(void* object) const noexcept {
    const bool fits = type.is<V>() && (std::is_const_v<V> || !type.is_const());
    return fits ? static_cast<V*>(address(object)) : nullptr;
  }
};

/// A class, with its annotated members in the order of their declaration, bases first. A component,
/// or a class with an annotation of the user's, also lists its other public members.
struct Class {
  /// Qualified, without a leading `::`.
  std::string_view name;
  std::span<const Annotation> annotations{};
  std::span<const Method> methods{};
  std::span<const Field> fields{};
  Location location{};
  /// The attributes that the tool was told wrap calls, by `--around`.
  std::span<const std::string_view> wrappers{};
  /// Attributes in its files that the tool left alone, because it was not told of their namespace.
  std::span<const std::string_view> unread{};

  /// Each gives the first of that name, or null.
  [[nodiscard]] constexpr const Annotation* annotation(std::string_view wanted) const noexcept {
    return detail::find_named(annotations, wanted);
  }
  [[nodiscard]] constexpr const Method* method(std::string_view wanted) const noexcept {
    return detail::find_named(methods, wanted);
  }
  [[nodiscard]] constexpr const Field* field(std::string_view wanted) const noexcept {
    return detail::find_named(fields, wanted);
  }
};

/// A list of types. Each generated header names its components as `mainspring::components::STEM`.
template <class... T>
struct Group {};

/// Generated code specialises this with:
///
///     static constexpr Class info;
///     using Managed = ...;  // The final subclass that overrides T's async methods, or else T.
///     using Added = ...;  // What App::add gives a reference to: T, or a T that cannot be copied.
///     using Needs = Group<...>;  // For a component: what its constructor takes by reference.
template <class T>
struct Table;

namespace detail {
template <class T>
class Built;
}

template <class T>
struct Table<detail::Built<T>> : Table<T> {};

/// Whether T's generated header has been included.
template <class T>
concept Reflected = requires { typename Table<T>::Managed; };

/// The stored arguments of a durable call do not fit its method.
class DecodeError : public Error {
 public:
  using Error::Error;
};

}  // namespace mainspring::reflect
