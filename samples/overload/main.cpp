// Five calls meet a pool with one thread and room for two, under each rejection policy.
#include <mainspring/mainspring.hpp>

#include <cstdio>
#include <semaphore>
#include <thread>

using namespace std::chrono_literals;
using mainspring::Rejection;

namespace {

std::string outcome(mainspring::Future<std::string>& call) {
  try {
    return call.get();
  } catch (const mainspring::CallError& error) {
    return error.reason() == mainspring::Refusal::evicted ? "evicted" : "rejected";
  }
}

void overload(const char* name, Rejection policy) {
  std::binary_semaphore started(0), printer_ready(0);
  mainspring::App app;
  app.add_executor("printer", {.max_size = 1, .queue_capacity = 2, .rejection_policy = policy});

  const auto print = [caller = std::this_thread::get_id()]() -> std::string {
    return std::this_thread::get_id() == caller ? "caller" : "pool";
  };
  std::vector<mainspring::Future<std::string>> calls;
  calls.push_back(app.submit("printer", [&] {
    started.release();
    // A caller that waits for room cannot say when to go on.
    policy == Rejection::wait ? std::this_thread::sleep_for(100ms) : printer_ready.acquire();
    return print();
  }));
  started.acquire();
  for (int i = 0; i < 4; ++i) {
    try {
      calls.push_back(app.submit("printer", print));
    } catch (const mainspring::CallError&) {
      calls.emplace_back("threw");
    }
  }
  printer_ready.release();

  std::printf("%s:", name);
  for (auto& call : calls) std::printf(" %s", outcome(call).c_str());
  std::printf("\n");
}

}  // namespace

int main() {
  overload("wait", Rejection::wait);
  overload("abort", Rejection::abort);
  overload("caller_runs", Rejection::caller_runs);
  overload("discard", Rejection::discard);
  overload("discard_oldest", Rejection::discard_oldest);
}
