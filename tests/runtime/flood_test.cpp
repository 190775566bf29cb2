// What comes in great numbers is counted, and nothing else is hidden by it.
#include "support/rig.hpp"

using namespace mainspring;
using namespace test;

TEST_CASE("calls that fail alike, or are discarded, give a few lines with counts") {
  constexpr int count = 50'000;
  Rig rig;
  rig.app.on_error({});

  SUBCASE("failing") {
    for (int i = 0; i < count; ++i) {
      rig.app.site().post([i] { throw std::runtime_error("no order " + std::to_string(i)); });
    }
  }
  SUBCASE("discarded") {
    rig.app.add_executor(
        "full", {.max_size = 1, .queue_capacity = 0, .rejection_policy = Rejection::discard});
    rig.app.site("full").post([&] { rig.gate.pass(); });
    for (int i = 0; i < count; ++i) rig.app.site("full").post([] {});
    rig.gate.open();
  }
  rig.idle();
  rig.app.site().post([] { throw std::runtime_error("something else"); });
  rig.app.stop();

  const Lines lines = rig.log.all();
  CHECK(lines.size() == 15);
  CHECK(std::ranges::count(lines, "submit(async): something else") == 1);
  int told = -1;
  for (const std::string& line : lines) {
    const std::size_t note = line.find(" (and ");
    told += 1 + (note == std::string::npos ? 0 : std::stoi(line.substr(note + 6)));
  }
  CHECK(told == count);
}

TEST_CASE("the error handler hears of each one") {
  Rig rig;
  for (int i = 0; i < 500; ++i) rig.app.site().post([] { throw std::runtime_error("bang"); });
  rig.idle();
  CHECK(rig.errors.all().size() == 500);
}

TEST_CASE("a flood of warnings is counted, not printed") {
  Rig rig;
  for (int i = 0; i < 50; ++i) rig.app.schedule(std::to_string(i), once(1s), [] {});
  rig.app.start();
  rig.clock.suspend_for(2s);
  CHECK(rig.log.take().size() == 10);
  rig.app.schedule("later", once(1s), [] {});
  rig.clock.suspend_for(1min + 1s);
  CHECK(rig.log.all() == Lines{"later: started 1min late (and 40 such lines left out before)"});
}
