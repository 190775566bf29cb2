// Three attributes of our own. The build passes `--around shop::timed`, and the same for the
// others, to the tool. They are for one thread, as this program has.
#include "till.mainspring.hpp"

#include <iostream>
#include <map>

using mainspring::Completion;
using mainspring::Invocation;

int main() {
  mainspring::App app;

  app.around("shop::timed", [&app](Invocation& call) {
    call.proceed([&app, name = call.name(), start = app.clock().uptime()](const Completion&) {
      std::cout << name << " took " << mainspring::format_duration(app.clock().uptime() - start)
                << '\n';
    });
  });

  std::map<std::string, int> cache;
  app.around("shop::cached", [&cache](Invocation& call) {
    const auto& key = call.argument<std::string>(0);
    if (const auto known = cache.find(key); known != cache.end())
      return call.set_result(known->second);
    call.proceed();
    cache[key] = call.result<int>();
  });

  app.around("shop::transactional", [](Invocation& call) {
    call.proceed([before = Till::takings](const Completion& end) {
      if (end.error()) Till::takings = before;
      std::cout << (end.error() ? "rolled back\n" : "committed\n");
    });
  });

  Till& till = app.add<Till>();
  till.sell("tea", 2);
  try {
    till.sell("tea", 50);
  } catch (const std::runtime_error& error) {
    std::cout << error.what() << '\n';
  }
  std::cout << "takings " << Till::takings << ", look-ups " << till.look_ups << '\n';
}
