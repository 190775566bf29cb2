#include "fixtures/durable.mainspring.hpp"

#include "invoke/endpoint.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <random>

using namespace std::chrono_literals;
using namespace std::string_literals;
namespace reflect = mainspring::reflect;

namespace {

constexpr const reflect::Class& depot_info = reflect::Table<Depot>::info;

// A Depot whose calls end up in `stored`, as they would in a store.
struct Recorded : mainspring::detail::Replay {
  Recorded() {
    const mainspring::CallSite& site = app.site();
    mainspring::detail::Endpoint::of(site).store = [this](std::string text) {
      stored = std::move(text);
    };
    for (const reflect::Method& method : depot_info.methods) method.site(&depot) = site;
  }
  void replay(std::string_view method) { depot_info.method(method)->replay(&depot, stored, *this); }
  void run(mainspring::detail::Body& body) override { body.call(); }

  mainspring::App app;
  reflect::Table<Depot>::Managed managed;
  Depot& depot = managed;
  std::string stored;
};

}  // namespace

TEST_CASE_FIXTURE(Recorded, "a durable call is stored, and runs only when it is replayed") {
  const Parcel parcel{"box", Size::large, {{"odd", Size{2}, {}, std::nullopt}}};
  depot.ship(parcel, 255);
  CHECK(stored == R"([{"label":"box","size":"large","inside":[)"
                  R"({"label":"odd","size":2,"inside":[],"weight":null}],"weight":3},255])");
  CHECK_FALSE(depot.shipped.has_value());
  replay("ship");
  CHECK((depot.shipped == std::pair(parcel, 255)));

  depot.ping();
  CHECK(stored == "[]");
  replay("ping");
  CHECK(depot.noted == "ping");
}

TEST_CASE_FIXTURE(Recorded, "any bytes are stored as valid text") {
  const std::pair<std::string, std::string> cases[] = {
      {"", R"([""])"},
      {"a\"\\\n:[", R"(["a\"\\\n:["])"},
      {"\xE4\xB8\xAD", "[\"\xE4\xB8\xAD\"]"},
      {"a\0b"s, R"([{"bytes":"610062"}])"},
      {"\xD6\xD0", R"([{"bytes":"d6d0"}])"},
      {"\xED\xA0\x80", R"([{"bytes":"eda080"}])"},
  };
  for (const auto& [text, expected] : cases) {
    depot.note(text);
    CHECK(stored == expected);
    replay("note");
    CHECK(depot.noted == text);
  }
}

TEST_CASE_FIXTURE(Recorded, "numbers come back exactly") {
  depot.measure(NAN, -INFINITY, INT64_MIN, UINT64_MAX);
  CHECK(stored == R"(["NaN","-Infinity",-9223372036854775808,18446744073709551615])");
  replay("measure");
  CHECK(std::isnan(std::get<0>(depot.measured)));
  CHECK(std::get<1>(depot.measured) == -INFINITY);
  CHECK(std::get<2>(depot.measured) == INT64_MIN);
  CHECK(std::get<3>(depot.measured) == UINT64_MAX);

  std::mt19937_64 random(1);
  for (std::uint64_t round = 0; round < 2000; ++round) {
    const std::uint64_t bits = round < 2 ? round | (std::uint64_t{1} << 63) : random();
    const auto real = std::bit_cast<double>(bits);
    const auto small = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (std::isnan(real) || std::isnan(small)) continue;
    depot.measure(real, small, 0, bits);
    replay("measure");
    REQUIRE(std::bit_cast<std::uint64_t>(std::get<0>(depot.measured)) == bits);
    REQUIRE(std::get<1>(depot.measured) == small);
  }
}

TEST_CASE_FIXTURE(Recorded, "times keep their unit and their range") {
  const auto date = 2027y / 3 / 14;
  const auto round_trip = [&](Depot::Instant instant, Depot::Day day) {
    depot.plan(-90s, instant, day, Depot::Thirds(0.5), date);
    replay("plan");
    return depot.planned == std::tuple(-90s, instant, day, Depot::Thirds(0.5), date);
  };
  CHECK(round_trip(Depot::Day(date) + 7h + 1ns, date));
  CHECK(stored == R"(["-90s","2027-03-14T07:00:00.000000001Z","2027-03-14T00:00:00Z",)"
                  R"("0.5[1/3]s","2027-03-14"])");
  CHECK(round_trip(Depot::Instant::max(), 9999y / 12 / 31));
  CHECK(round_trip(Depot::Instant::min(), 1y / 1 / 1));
}

TEST_CASE_FIXTURE(Recorded, "containers nest") {
  const Depot::Index index{{-1, {{"a", true}}}, {2, {}}};
  const std::vector flags{true, false};
  const std::vector<Depot::Maybe> maybes{std::nullopt, Depot::Maybe(std::in_place), 4};
  depot.sort(index, flags, maybes);
  CHECK(stored == R"([[[-1,[["a",true]]],[2,[]]],[true,false],[null,[null],[4]]])");
  replay("sort");
  CHECK((depot.sorted == std::tuple(index, flags, maybes)));

  Parcel deep;
  for (int level = 0; level < 200; ++level) deep = Parcel{"", Size::small, {deep}};
  CHECK_THROWS_WITH(depot.ship(deep, 1), doctest::Contains("may nest 256 deep"));
}

TEST_CASE_FIXTURE(Recorded, "an optional field that a stored call lacks keeps its default") {
  stored = R"([{"label":"old","size":"small","inside":[]},1])";
  replay("ship");
  CHECK(depot.shipped.value().first.weight == 3);
}

TEST_CASE_FIXTURE(Recorded, "stored text that no longer fits is refused before anything runs") {
  const auto parcel = [](const std::string& fields, const std::string& count = "1") {
    return R"([{"label":"a","inside":[],)" + fields + "}," + count + "]";
  };
  const std::string whole = R"("size":"small","weight":1)";
  const std::string times = R"("2027-03-14T00:00:00Z","1[1/3]s","2027-03-14"])";
  const std::array<std::string, 3> cases[] = {
      {"ship", "[1", "are not JSON"},
      {"ship", std::string(100'000, '['), "are not JSON"},
      {"ship", "{}", "must be an array"},
      {"note", R"(["a","b"])", "has 2 values, but must have 1"},
      {"note", "[1]", "stored argument 1 is 1, but must be a string"},
      {"note", R"([{"bytes":"6"}])", "pairs of hexadecimal digits"},
      {"ship", parcel(whole, "256"), "argument 2 is 256, but must be an integer from 0 to 255"},
      {"ship", parcel(whole, "-1"), "from 0 to 255"},
      {"ship", parcel(whole, "1.5"), "from 0 to 255"},
      {"ship", parcel(R"("size":"huge","weight":1)"), "at .size is the unknown enumerator 'huge'"},
      {"ship", parcel(R"("weight":1)"), "lacks the field 'size'"},
      {"ship", parcel(whole + R"(,"colour":1)"), "has the unknown field 'colour'"},
      {"measure", R"(["1","1e99",0,0])", "argument 2 is out of range"},
      {"plan", R"(["5ms","0ns",)" + times, "is not a duration in the unit 's'"},
      {"plan", R"(["5s","0ns","2027-03-14T01:00:00Z",0,0])", "is not a whole number of 'd'"},
      {"sort", "[[[1,[]],[1,[]]],[],[]]", "at [1] repeats a key"},
  };
  for (const auto& row : cases) {
    stored = row[1];
    CHECK_THROWS_WITH_AS(replay(row[0]), doctest::Contains(row[2].c_str()), reflect::DecodeError);
  }
  CHECK_FALSE(depot.shipped.has_value());
  CHECK(depot.noted.empty());
}
