#pragma once

#include <mainspring/future.hpp>

#include <atomic>
#include <functional>

/// Runs whatever it is given, in each way that an object can be called.
class Actor {
 public:
  explicit Actor(std::atomic<long>& faults) : faults_(faults) {}
  Actor(const Actor&) = delete;
  virtual ~Actor() { alive_ = false; }

  [[async("${executor}")]] virtual void tell(std::function<void()> work) { run(work); }
  [[async("${executor}")]] virtual mainspring::Future<void> ask(std::function<void()> work) {
    run(work);
    return {};
  }
  [[scheduled(fixed_rate = 500us)]] void tick() {
    run([] {});
  }

 protected:
  virtual void run(const std::function<void()>& work) {
    work();
    if (!alive_) ++faults_;
  }

  std::atomic<long>& faults_;

 private:
  std::atomic<bool> alive_ = true;
};

class [[serial]] SerialActor : public Actor {
 public:
  using Actor::Actor;

 protected:
  void run(const std::function<void()>& work) override {
    if (++inside_ != 1) ++faults_;
    Actor::run(work);
    --inside_;
  }

 private:
  int inside_ = 0;  // Not atomic, so that ThreadSanitizer checks the order too.
};
