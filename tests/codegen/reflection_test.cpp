#include "fixtures/classes.mainspring.hpp"
#include "fixtures/members.mainspring.hpp"
#include "fixtures/north/parts.mainspring.hpp"
#include "fixtures/south/parts.mainspring.hpp"
#include "fixtures/syntax.mainspring.hpp"

#include <mainspring/invoke.hpp>

#include <doctest/doctest.h>

using namespace std::chrono_literals;
using namespace std::string_view_literals;
namespace reflect = mainspring::reflect;
using reflect::invoke;

namespace {

template <class T>
constexpr const reflect::Class& info = reflect::Table<T>::info;

// "name:first argument" for each annotation of each method.
std::string summary(const reflect::Class& type) {
  std::string text;
  for (const reflect::Method& method : type.methods) {
    for (const reflect::Annotation& annotation : method.annotations) {
      text.append(text.empty() ? "" : " ").append(method.name).append(":");
      if (annotation.arguments.empty()) {
        text += annotation.name;
        continue;
      }
      const reflect::Value& value = annotation.arguments[0].value;
      if (const auto* period = std::get_if<std::chrono::nanoseconds>(&value)) {
        text += mainspring::format_duration(*period);
      } else if (const auto* number = std::get_if<std::int64_t>(&value)) {
        text += std::to_string(*number);
      } else {
        text += std::get<std::string_view>(value);
      }
    }
  }
  return text;
}

std::vector<reflect::Value> values_of(std::string_view field) {
  std::vector<reflect::Value> values;
  for (const auto& argument : info<Values>.field(field)->annotations[0].arguments) {
    values.push_back(argument.value);
  }
  return values;
}

}  // namespace

TEST_CASE("an attribute is read once from every position") {
  CHECK(summary(info<Positions>) ==
        "groups:1s groups:2s in_list:3s after_name:4s prefixed:on_start prefixed:5s spaced:6s "
        "from_macro:7s from_macro:8s named_by_macro:9s named_by_macro:10s out_of_line:11s "
        "said_twice:12s conditional:13s from_flag:7min");
  const reflect::Annotation& second = info<Positions>.method("groups")->annotations[1];
  CHECK(second.name == "scheduled");
  CHECK(second.arguments[0].key == "fixed_delay");
  CHECK(second.location.file.ends_with("fixtures/syntax.hpp"));
  CHECK(second.location.line == info<Positions>.location.line + 1);
  CHECK(second.location.column == 36);
}

TEST_CASE("text that only looks like an attribute is left alone") {
  CHECK(summary(info<Untouched>) == "only:0 0 1 * * ?");
}

TEST_CASE("arguments keep their types and their text") {
  using List = std::vector<reflect::Value>;
  using Integer = std::int64_t;
  CHECK(values_of("a") ==
        List{true, Integer{-16}, Integer{8}, Integer{1000}, 2.5, 1000.0, 1500ms, 120s, -INT64_MAX});
  CHECK(values_of("b") == List{"a\"b\\c */ ?\?= \0z"sv, "\\n\""sv, "\xE4\xB8\xAD\n"sv, "${k:v}"sv});
  CHECK(values_of("c") == List{"view \xE4\xB8\xAD"sv, "pointer"sv, "later"sv, 1h, Integer{-1}, 0.25,
                               false, Integer{6}});
}

TEST_CASE("annotations are inherited once, and the nearest declaration decides") {
  CHECK(summary(info<post::Diamond>) == "audit:3000 sweep:1min polish:5min");
  CHECK(summary(info<post::Books>) == "echo:async count:4min restock:async");
  CHECK(summary(info<post::Office>) == "file:back office file:back office file:async");
  CHECK(summary(info<post::Printer<int>>) == "print:async clean:250");
  CHECK(info<post::Office>.methods[0].annotations[0].arguments[0].key == "executor");
  CHECK(info<post::Office::Nested>.method("tick")->is_static);

  post::Diamond diamond;
  invoke(diamond, "sweep");
  invoke(diamond, "audit");
  CHECK(diamond.swept == 110);
}

TEST_CASE("tables can be read at compile time") {
  static_assert(reflect::Reflected<Cart> && !reflect::Reflected<Ledger>);
  static_assert(info<Cart>.annotations[0].get<std::string_view>("table") == "carts");
  constexpr const reflect::Method& add = info<Cart>.methods[0];
  static_assert(add.annotations[0].name == "shop::route" && add.parameters[1].name == "count");
  static_assert(add.parameters[0].type.is<const std::string&>() && !add.result.is<long>());
  CHECK(add.parameters[0].type.name() == "std::string");
  CHECK(add.result.is<int>());
  CHECK(add.annotation("shop::route")->get<bool>("path") == std::nullopt);
}

TEST_CASE("a class with an annotation lists the public members that can be reached") {
  std::string names;
  for (const reflect::Method& method : info<Cart>.methods) names.append(method.name).append(" ");
  for (const reflect::Field& field : info<Cart>.fields) names.append(field.name).append(" ");
  CHECK(names ==
        "add add drain first first length fail keep mutex refer secret items limit opened owner_ ");

  Cart cart;
  const reflect::Field& owner = *info<Cart>.field("owner_");
  CHECK(owner.access == reflect::Access::private_);
  CHECK(owner.annotation("shop::column")->get<std::string_view>() == "owner_id");
  *owner.get<int>(&cart) += 1;
  CHECK(invoke<int>(cart, "secret") == 18);
  CHECK(owner.get<long>(&cart) == nullptr);
  CHECK(info<Cart>.field("limit")->get<int>(&cart) == nullptr);
  CHECK(info<Cart>.field("limit")->get<const int>(&cart) == &cart.limit);
  CHECK(info<Cart>.field("opened")->get<int>(nullptr) == &Cart::opened);
}

TEST_CASE("invoke chooses an overload, and moves only from rvalues") {
  Cart cart;
  std::string item = "a name too long to be stored inline";
  CHECK(invoke<int>(cart, "add", item, 1) == 1);
  CHECK(item == cart.items[0]);
  CHECK(invoke<int>(cart, "add", "tea", 2) == 3);
  CHECK(invoke<int>(cart, "add", std::make_unique<int>(1)) == 4);
  CHECK(invoke<std::size_t>(*info<Cart>.method("length"), nullptr, item) == item.size());
  CHECK(&invoke<std::string&>(cart, "first") == &cart.items.front());
  CHECK(invoke<const std::string&>(std::as_const(cart), "first") == "boxed");

  std::vector<std::string> drained;
  invoke(cart, "drain", drained);
  CHECK(drained.size() == 4);
  CHECK_THROWS_AS(invoke(cart, "fail"), std::range_error);
}

TEST_CASE("invoke refuses what does not fit, and says what would") {
  using doctest::Contains;
  Cart cart;
  CHECK_THROWS_WITH(invoke(cart, "drian"), Contains("no method 'drian'; did you mean 'drain'?"));
  CHECK_THROWS_WITH(invoke(cart, "add", "tea", 2.0),
                    Contains("int add(std::string, int); int add("));
  CHECK_THROWS_AS(invoke(cart, "add", "tea"), mainspring::Error);
  CHECK_THROWS_AS(invoke<long>(cart, "add", "tea", 2), mainspring::Error);
  CHECK_THROWS_AS(invoke(std::as_const(cart), "add", "tea", 2), mainspring::Error);
  CHECK_THROWS_AS(invoke(cart, "drain", std::vector<std::string>()), mainspring::Error);
  auto owned = std::make_unique<int>(1);
  CHECK_THROWS_AS(invoke(cart, "add", owned), mainspring::Error);
  CHECK(cart.items.empty());
}

TEST_CASE("components of two headers with one name are wired together") {
  namespace components = mainspring::components;
  static_assert(std::is_same_v<components::north_parts, reflect::Group<Desk, Till>>);
  static_assert(std::is_same_v<components::members, reflect::Group<vendor::Gauge>>);
  static_assert(std::is_same_v<reflect::Table<Desk>::Needs, reflect::Group<const Ledger, Till>>);
  static_assert(std::is_same_v<reflect::Table<SpareDesk>::Needs, reflect::Table<Desk>::Needs>);
  CHECK(info<SpareDesk>.annotation("component")->arguments.empty());
  CHECK(info<Desk>.annotation("component")->get<std::string_view>("name") == "desk");

  mainspring::App app;
  app.add_components<components::north_parts, components::south_parts, components::members>();
  CHECK(app.get<SpareDesk>().total == 42);
  CHECK(app.get<SpareDesk>().till == &app.get<Till>());
  CHECK(invoke<int>(app.get<vendor::Gauge>(), "read") == 1);
}
