#pragma once

#include <functional>
#include <string>
#include <utility>

/// Hands each parcel to a function of the test's.
class Courier {
 public:
  using Handler = std::function<void(const std::string&)>;

  explicit Courier(Handler handler) : handler_(std::move(handler)) {}
  virtual ~Courier() = default;

  virtual void deliver(const std::string& parcel) { handler_(parcel); }

 private:
  Handler handler_;
};
