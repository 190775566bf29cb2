#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

/// Hands each parcel to a function of the test's.
class Courier {
 public:
  using Handler = std::function<void(const std::string&)>;

  explicit Courier(Handler handler) : handler_(std::move(handler)) {}
  virtual ~Courier() = default;

  [[async(durable = true)]] virtual void deliver(const std::string& parcel) { handler_(parcel); }

 private:
  Handler handler_;
};

class Express {
 public:
  explicit Express(std::function<void()> attempt) : attempt_(std::move(attempt)) {}
  virtual ~Express() = default;

  [[async(durable = true, retries = 1, backoff = 1ms, timeout = 50ms)]] virtual void deliver(
      std::string_view /*parcel*/) {
    attempt_();
  }

 private:
  std::function<void()> attempt_;
};

struct Entry {
  enum class Side { debit, credit };

  std::string account;
  Side side = Side::debit;
  std::chrono::seconds age{};
  std::map<std::string, std::vector<std::optional<double>>> parts;

  friend bool operator==(const Entry&, const Entry&) = default;
};

class [[serial]] Journal {
 public:
  virtual ~Journal() = default;

  [[on_start]] void open() { in_order = count == 0; }

  [[async(durable = true)]] virtual void post(int number, Entry entry) {
    last = std::move(entry);
    in_order = in_order && number == count;
    ++count;
  }

  std::atomic<int> count = 0;
  bool in_order = false;
  Entry last;
};
