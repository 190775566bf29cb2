#pragma once

#include <mainspring/reflect.hpp>

#include <memory>
#include <vector>

namespace mainspring {

class App;

namespace detail {

/// An object with its type erased.
struct AnyObject {
  /// As the class that it was added as.
  void* address;
  /// The address of the most derived object, which is the same through every base.
  const void* identity;
  const reflect::Class* table;
  const std::type_info* type;
  /// Throws `object` as a pointer to its class. Catching it is the one portable way to find a base
  /// class that is known only elsewhere.
  void (*throw_pointer)(void* object);
};

template <class T>
const void* identity_of(const T& object) noexcept {
  if constexpr (std::is_polymorphic_v<T>) {
    return dynamic_cast<const void*>(std::addressof(object));
  } else {
    return std::addressof(object);
  }
}

template <class T>
AnyObject erase(T& object) {
  return {std::addressof(object), identity_of(object), &reflect::Table<T>::info, &typeid(T),
          // NOLINTNEXTLINE(misc-throw-by-value-catch-by-reference)
          [](void* erased) { throw static_cast<T*>(erased); }};
}

/// Takes over `object`. Unlike std::make_shared, this costs each class next to no compiling.
std::shared_ptr<void> own(void* object, void (*destroy)(void*));

// The object is of exactly that class, so its destructor need not be virtual.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdelete-non-virtual-dtor"
template <class T, class Managed>
void destroy(void* object) noexcept {
  ::delete static_cast<Managed*>(static_cast<T*>(object));
}
#pragma GCC diagnostic pop

/// A new `Managed`, pointed at as a `T`.
template <class T, class Managed, class... Arguments>
std::shared_ptr<void> make_owned(Arguments&&... arguments) {
  if constexpr (requires(T& object) { object.weak_from_this(); }) {
    return std::shared_ptr<T>(std::make_shared<Managed>(std::forward<Arguments>(arguments)...));
  } else {
    T* object = ::new Managed(std::forward<Arguments>(arguments)...);
    return own(object, destroy<T, Managed>);
  }
}

/// A class or interface that is being looked for.
struct Wanted {
  const std::type_info* type;
  /// The object as a pointer to that class, or null if it is none.
  void* (*convert)(const AnyObject& object);
};

template <class T>
Wanted wanted() noexcept {
  return {&typeid(T), [](const AnyObject& object) -> void* {
            try {
              object.throw_pointer(object.address);
            } catch (std::remove_const_t<T>* converted) {
              return converted;
            } catch (...) {  // NOLINT(bugprone-empty-catch): it is no T
            }
            return nullptr;
          }};
}

/// How to add one component of a group.
struct Recipe {
  struct Need {
    Wanted wanted;
    /// For each component of the group, whether it would do.
    std::vector<bool> met_by;
  };

  const reflect::Class* table;
  const std::type_info* type;
  std::vector<Need> needs;
  /// Returns the new object's identity.
  const void* (*add)(App& app);
};

template <class... T>
reflect::Group<T...> join(reflect::Group<T...>);
template <class... A, class... B, class... Rest>
auto join(reflect::Group<A...>, reflect::Group<B...>, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return reflect::Group<A..., B...>{};
  } else {
    return detail::join(reflect::Group<A..., B...>{}, rest...);
  }
}

template <class Needed, class... All>
Recipe::Need need(reflect::Group<All...>) {
  return {wanted<Needed>(), {std::is_convertible_v<All*, Needed*>...}};
}

template <class T>
struct Added {
  using type = T;
};
template <reflect::Reflected T>
struct Added<T> {
  using type = typename reflect::Table<T>::Added;
  static type& of(void* object) noexcept { return static_cast<type&>(*static_cast<T*>(object)); }
};

template <class T>
constexpr bool require_table() {
  static_assert(reflect::Reflected<T>,
                "this class has no reflection table. If it is declared in NAME.hpp: give it an "
                "annotation such as [[scheduled]], [[async]] or [[component]], run "
                "`mainspring generate NAME.hpp -o NAME.mainspring.hpp` in the build, and "
                "#include \"NAME.mainspring.hpp\" here");
  return reflect::Reflected<T>;
}

}  // namespace detail
}  // namespace mainspring
