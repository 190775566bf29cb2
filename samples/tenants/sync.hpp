#pragma once

#include <mainspring/future.hpp>

#include <cstdio>
#include <string>

/// Polls one tenant's system. Being serial, it needs no mutex.
class [[serial]] Sync {
 public:
  explicit Sync(std::string tenant) : tenant_(std::move(tenant)) {}
  virtual ~Sync() = default;

  [[async]] virtual mainspring::Future<int> pages_pulled() const { return pages_; }

 private:
  [[on_start]] void connect() const { std::printf("%s: connected\n", tenant_.c_str()); }
  [[scheduled(fixed_delay = "${sync.every:1min}", retries = 2)]] void pull() { ++pages_; }
  [[on_stop]] void disconnect() const {
    std::printf("%s: disconnected after %d pages\n", tenant_.c_str(), pages_);
  }

  std::string tenant_;
  int pages_ = 0;
};
