#include "schedule/due_queue.hpp"

#include <doctest/doctest.h>

#include <random>
#include <set>

using namespace mainspring;
using namespace mainspring::detail;

TEST_CASE("the due queue agrees with a sorted set, also when time goes back") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const auto span = [&] { return Duration(random() >> (14 + random() % 50)); };
    ChunkPool pool;
    DueQueue queue(pool);
    using Item = std::pair<Duration, std::uint32_t>;
    std::set<Item> expected;
    bool in_order = true;
    Duration now = seed % 2 ? span() : -span();
    for (std::uint32_t step = 0; step < 300; ++step) {
      Duration due = now;
      const bool is_burst = step % 16 == 0;
      for (auto count = random() % (is_burst ? 300 : 30); count-- > 0;) {
        if (!is_burst && random() % 3 != 0) due = now + span();
        const auto id = static_cast<std::uint32_t>(random()) * (is_burst ? 2 : 1);
        queue.push({.due = due, .job = 0, .stamp = id});
        expected.emplace(due, id);
      }
      if (step % 100 == 99) {
        queue.keep_only([](const Entry& entry) { return entry.stamp % 2 == 0; });
        std::erase_if(expected, [](const auto& entry) { return entry.second % 2 != 0; });
      }
      now += random() % 20 == 0 ? -span() : span();

      std::set<Item> popped;
      Duration latest = Duration::min() / 2;
      EntryList all;
      queue.pop_due(now, [&](EntryList list) {
        for (all.splice_if_plain(list); !list.empty();) all.push(list.pop(pool), pool);
      });
      while (!all.empty()) {
        const Entry entry = all.pop(pool);
        popped.emplace(entry.due, entry.stamp);
        in_order = in_order && entry.due + DueQueue::disorder >= latest;
        latest = std::max(latest, entry.due);
      }
      REQUIRE(in_order);
      const auto end = expected.upper_bound({now, UINT32_MAX});
      REQUIRE(std::equal(popped.begin(), popped.end(), expected.begin(), end));
      expected.erase(expected.begin(), end);
      REQUIRE(queue.earliest() == (expected.empty() ? Duration::max() : expected.begin()->first));
    }
  }
}
