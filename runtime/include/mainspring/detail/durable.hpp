#pragma once

#include <mainspring/detail/generated.hpp>
#include <mainspring/detail/json.hpp>

#include <array>
#include <limits>
#include <tuple>

/// Takes the arguments of durable calls apart and puts them together. The tool has already refused
/// every type that is not handled here.
namespace mainspring::reflect::detail {

/// Generated for each struct and enumeration that `Owner`'s durable methods reach: the `names` of
/// its fields and a function `tie` that gives them, or its `enumerators`.
template <class Owner, class T>
struct Shape;

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... A>
inline constexpr bool is_a<Template<A...>, Template> = true;

/// The widest type of the same kind.
template <class Number>
using Widened =
    std::conditional_t<std::is_floating_point_v<Number>, Number,
                       std::conditional_t<std::is_signed_v<Number>, std::int64_t, std::uint64_t>>;

template <class T>
constexpr Period period_of{T::period::num, T::period::den};

template <class Narrow, class Wide>
Narrow narrowed(Wide value, const JsonReader& from) {
  if constexpr (std::is_integral_v<Narrow>) {
    if (static_cast<Wide>(static_cast<Narrow>(value)) != value) from.fail("is out of range");
  }
  return static_cast<Narrow>(value);
}

template <class Owner>
class Codec {
 public:
  template <class... A>
  static std::string encode(const A&... arguments) {
    JsonWriter out;
    out.begin_array();
    (write(out, arguments), ...);
    out.end_array();
    return std::move(out).take();
  }

  /// `Method::replay` for the subclass's `body`.
  template <auto body>
  static void replay(void* object, std::string_view arguments, mainspring::detail::Replay& via) {
    replay_as(as_owner<Subclass<Owner>, Owner>(object), arguments, via, MethodOf<Owner, body>());
  }

 private:
  template <class A, class V = std::remove_cvref_t<A>>
  using Stored = std::conditional_t<std::is_same_v<V, std::string_view>, std::string, V>;

  template <auto member, class C, class... A>
  static void replay_as(C* object, std::string_view text, mainspring::detail::Replay& via,
                        Signature<Owner, member, C, void, A...>) {
    std::tuple<Stored<A>...> values{};
    const JsonDocument document(text);
    const JsonReader in = document.root();
    in.require_size(sizeof...(A));
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      (read(in.element(i), std::get<i>(values)), ...);
      call_with<member, A...>(object, via, std::get<i>(values)...);
    }(std::index_sequence_for<A...>());
  }

  template <auto member, class... A, class C>
  static void call_with(
      C* object, mainspring::detail::Replay& via,
      std::conditional_t<std::is_same_v<std::remove_cvref_t<A>, std::string_view>, std::string_view,
                         std::remove_cvref_t<A>&>... arguments) {
    BorrowingCall<member, Copying::possible, C, void, A...> call(object, arguments...);
    via.run(call);
  }

  template <class T>
  static void write(JsonWriter& out, const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      out.boolean(value);
    } else if constexpr (std::is_integral_v<T>) {
      out.integer(static_cast<Widened<T>>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      out.string(number_to_text(value));
    } else if constexpr (std::is_enum_v<T>) {
      const auto number = static_cast<Widened<std::underlying_type_t<T>>>(value);
      for (const Enumerator& known : Shape<Owner, T>::enumerators) {
        if (known.value == static_cast<std::uint64_t>(number)) return out.string(known.name);
      }
      out.integer(number);
    } else if constexpr (is_a<T, std::basic_string> || is_a<T, std::basic_string_view>) {
      out.string(value);
    } else if constexpr (is_a<T, std::chrono::duration>) {
      out.string(number_to_text<Widened<typename T::rep>>(value.count()) + unit_of(period_of<T>));
    } else if constexpr (is_a<T, std::chrono::time_point>) {
      if constexpr (is_instant<T>) {
        out.string(instant_to_text(value.time_since_epoch().count(), period_of<T>));
      } else {
        write(out, value.time_since_epoch());
      }
    } else if constexpr (std::is_same_v<T, std::chrono::year_month_day>) {
      out.string(date_to_text(value));
    } else if constexpr (is_a<T, std::optional>) {
      write_optional(out, value);
    } else if constexpr (is_a<T, std::pair>) {
      out.begin_array();
      write(out, value.first);
      write(out, value.second);
      out.end_array();
    } else if constexpr (requires { Shape<Owner, T>::names; }) {
      out.begin_object();
      for_each_field(value, [&](std::string_view name, const auto& field) {
        out.key(name);
        write(out, field);
      });
      out.end_object();
    } else {
      out.begin_array();
      for (const auto& element : value) write<typename T::value_type>(out, element);
      out.end_array();
    }
  }

  // An optional in an optional is wrapped in an array, to tell its two kinds of empty apart.
  template <class T>
  static void write_optional(JsonWriter& out, const std::optional<T>& value) {
    if (!value) return out.null();
    if constexpr (is_a<T, std::optional>) out.begin_array();
    write(out, *value);
    if constexpr (is_a<T, std::optional>) out.end_array();
  }

  template <class T>
  static void read(const JsonReader& in, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = in.boolean();
    } else if constexpr (std::is_integral_v<T>) {
      value = read_integer<T>(in);
    } else if constexpr (std::is_floating_point_v<T>) {
      value = number_from_text<T>(in.number_text(), in);
    } else if constexpr (std::is_enum_v<T>) {
      using Number = std::underlying_type_t<T>;
      value = static_cast<T>(
          in.is_string() ? static_cast<Number>(read_enumerator(in, Shape<Owner, T>::enumerators))
                         : read_integer<Number>(in));
    } else if constexpr (is_a<T, std::basic_string>) {
      value = in.string();
    } else if constexpr (is_a<T, std::chrono::duration>) {
      using Count = typename T::rep;
      value =
          T(narrowed<Count>(number_from_text<Widened<Count>>(count_in(in, period_of<T>), in), in));
    } else if constexpr (is_a<T, std::chrono::time_point>) {
      value = T(read_since_epoch<T>(in));
    } else if constexpr (std::is_same_v<T, std::chrono::year_month_day>) {
      value = read_date(in);
    } else if constexpr (is_a<T, std::optional>) {
      read_optional(in, value);
    } else if constexpr (is_a<T, std::pair>) {
      in.require_size(2);
      read(in.element(0), value.first);
      read(in.element(1), value.second);
    } else if constexpr (requires { Shape<Owner, T>::names; }) {
      in.require_fields(Shape<Owner, T>::names);
      for_each_field(value, [&]<class Field>(std::string_view name, Field& field) {
        // An optional field may be newer than the stored call.
        if (!is_a<Field, std::optional> || in.has_field(name)) read(in.field(name), field);
      });
    } else {
      read_elements(in, value);
    }
  }

  template <class T>
  static T read_integer(const JsonReader& in) {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(in.integer(Widened<T>{Limits::min()}, Widened<T>{Limits::max()}));
  }

  template <class T>
  static constexpr bool is_instant =
      std::is_same_v<typename T::clock, std::chrono::system_clock> &&
      std::is_integral_v<typename T::rep> && std::is_signed_v<typename T::rep>;

  template <class T>
  static typename T::duration read_since_epoch(const JsonReader& in) {
    typename T::duration since{};
    if constexpr (is_instant<T>) {
      since = typename T::duration(narrowed<typename T::rep>(read_instant(in, period_of<T>), in));
    } else {
      read(in, since);
    }
    return since;
  }

  template <class T>
  static void read_optional(const JsonReader& in, std::optional<T>& value) {
    if (in.is_null()) return value.reset();
    if constexpr (is_a<T, std::optional>) {
      in.require_size(1);
      read(in.element(0), value.emplace());
    } else {
      read(in, value.emplace());
    }
  }

  // A struct's default member values must not survive, so a container is emptied first.
  template <class T>
  static void read_elements(const JsonReader& in, T& container) {
    container.clear();
    for (std::size_t i = 0, size = in.size(); i < size; ++i) {
      const JsonReader element = in.element(i);
      if constexpr (requires { typename T::mapped_type; }) {
        std::pair<typename T::key_type, typename T::mapped_type> entry{};
        read(element, entry);
        if (!container.insert(std::move(entry)).second) element.fail("repeats a key");
      } else {
        typename T::value_type item{};
        read(element, item);
        container.push_back(std::move(item));
      }
    }
  }

  template <class T, class Visit>
  static void for_each_field(T& value, Visit visit) {
    using Fields = Shape<Owner, std::remove_const_t<T>>;
    [[maybe_unused]] std::size_t index = 0;
    std::apply([&](auto&... field) { (visit(Fields::names[index++], field), ...); },
               Fields::tie(value));
  }
};

}  // namespace mainspring::reflect::detail
