#pragma once

#include <mainspring/future.hpp>
#include <mainspring/run.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

struct Parcel {
  std::string label;
  std::vector<int> weights;
};

/// It only claims that it can be copied.
struct Crate {
  std::vector<std::unique_ptr<int>> contents;
};

/// Each method passes the text of its arguments to a function of the test's.
class Carrier {
 public:
  using Step = std::function<void(const std::string&)>;

  explicit Carrier(Step step) : step_(std::move(step)) {}
  virtual ~Carrier() = default;

  [[async(retries = 2, backoff = 1s, timeout = "${limit:10s}")]] virtual mainspring::Future<int>
  weigh(Parcel parcel) {
    step_(Parcel(std::move(parcel)).label);
    return mainspring::this_run().attempt;
  }
  [[async(retries = 2, backoff = 1s)]] virtual void ship(Parcel parcel) {
    step_(Parcel(std::move(parcel)).label);
  }
  [[async]] virtual void note(std::string text) { step_(std::string(std::move(text))); }
  /// So many texts leave no room for them inside the task.
  [[async]] virtual void label(std::string to, std::string street, std::string town) {
    step_(std::move(to) + std::move(street) + std::move(town));
  }
  [[async]] virtual void stack(Crate crate) { step_(std::to_string(crate.contents.size())); }
  [[async]] virtual void post(Parcel parcel) { step_(parcel.label); }

  [[async(retries = 1, backoff = 1s)]] virtual boost::asio::awaitable<int> track(
      const std::string& label) {
    co_await boost::asio::post(co_await boost::asio::this_coro::executor,
                               boost::asio::use_awaitable);
    step_(label);
    co_return mainspring::this_run().attempt;
  }

 private:
  Step step_;
};

class Depot {
 public:
  explicit Depot(Carrier::Step step) : step_(std::move(step)) {}
  virtual ~Depot() = default;

  [[scheduled(initial_delay = 1min), async(retries = 1, backoff = 2s)]] virtual void sweep() {
    step_("sweep");
  }

 private:
  [[on_start(retries = 2, backoff = 3s)]] void open() { step_("open"); }
  [[on_stop(timeout = 4s)]] void close() { step_("close"); }

  Carrier::Step step_;
};
