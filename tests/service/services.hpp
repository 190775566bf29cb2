#pragma once

#include <mainspring/clock.hpp>
#include <mainspring/future.hpp>
#include <mainspring/run.hpp>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

using Note = std::function<void(std::string)>;

class Postbox {
 public:
  virtual ~Postbox() = default;
  [[async]] virtual mainspring::Future<std::thread::id> where() const = 0;
};

class Mailer : public Postbox {
 public:
  mainspring::Future<std::thread::id> where() const override { return std::this_thread::get_id(); }
  mainspring::Future<std::thread::id> ask_myself() const { return where(); }

  [[async]] virtual mainspring::Future<int> unread(std::string user) const {
    if (user.empty()) throw std::invalid_argument("no such user");
    return 42;
  }
  [[async]] virtual void run(std::function<void()> work) { work(); }
};

class Pacer {
 public:
  explicit Pacer(std::function<void()> body) : body_(std::move(body)) {}
  virtual ~Pacer() = default;

 protected:
  std::function<void()> body_;
};

class Delayed : public Pacer {
 public:
  using Pacer::Pacer;

 private:
  [[scheduled(fixed_delay = 2s)]] void tick() { body_(); }
};

class DelayedAsync : public Pacer {
 public:
  using Pacer::Pacer;
  [[scheduled(fixed_delay = 2s)]] [[async]] virtual void tick() { body_(); }
};

class Rated : public Pacer {
 public:
  using Pacer::Pacer;
  [[scheduled(fixed_rate = 5s)]] void tick() { body_(); }
};

class Everything {
 public:
  explicit Everything(Note note) : note_(std::move(note)) {}

  [[scheduled(initial_delay = 1s)]] [[scheduled(initial_delay = 2s)]] [[scheduled(
      initial_delay = 3s, name = "third")]] void
  thrice() const {
    note_("thrice");
  }
  [[scheduled(initial_delay = 4s, retries = 1, backoff = 500)]] void flaky(
      const mainspring::Run& run) const {
    note_("attempt " + std::to_string(run.attempt));
    if (run.attempt == 1) throw std::runtime_error("bang");
  }
  [[scheduled(initialDelay = "PT5S")]] void polite(std::stop_token stop) const {
    note_(stop.stop_possible() ? "can be stopped" : "cannot be stopped");
  }
  [[scheduled(cron = "-", zone = "Asia/Tokyo")]] static void disabled() {
    throw std::logic_error("it is disabled");
  }

 private:
  Note note_;
};

/// Notes its life, and says goodbye through a Mailer.
class Tenant {
 public:
  Tenant(std::string name, Note note, Mailer* mailer = nullptr)
      : name_(std::move(name)), note_(std::move(note)), mailer_(mailer) {}
  Tenant(const Tenant&) = delete;
  virtual ~Tenant() {
    say("destroyed");
    if (mailer_) mailer_->run([note = note_, name = name_] { note(name + " said goodbye"); });
  }

  [[async]] virtual void run(std::function<void()> work) { work(); }

 private:
  [[on_start]] void open() {
    if (name_ == "broken") throw std::runtime_error("cannot open");
    say("started");
  }
  [[on_stop]] void close() { say("stopped"); }
  [[scheduled(fixed_rate = "${every:10s}")]] void pull() { say("pulled"); }

  void say(const std::string& what) const { note_(name_ + " " + what); }

  std::string name_;
  Note note_;
  Mailer* mailer_;
};

class Grumpy {
  [[on_stop]] static void close() { throw std::runtime_error("will not close"); }
};

/// Calls itself from a thread of its own, until its stop hook.
class Producer {
 public:
  Producer(int& made, int& handled) : made_(made), handled_(handled) {}
  virtual ~Producer() = default;
  [[async]] virtual mainspring::Future<void> handle() {
    ++handled_;
    return {};
  }

 private:
  [[on_start]] void begin() {
    thread_ = std::jthread([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::yield()) {
        ++made_;
        handle().get();
      }
    });
  }
  [[on_stop]] void end() { thread_ = {}; }

  int& made_;
  int& handled_;
  std::jthread thread_;
};

/// Its thread makes one last call once the stop hook has begun, and waits for it.
class [[serial]] SerialProducer {
 public:
  virtual ~SerialProducer() = default;
  [[async]] virtual mainspring::Future<void> handle() {
    handled = true;
    return {};
  }

  bool handled = false;
  std::string error;

 private:
  [[on_start]] void begin() {
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) std::this_thread::yield();
      try {
        handle().get();
      } catch (const mainspring::Error& thrown) {
        error = thrown.what();
      }
    });
  }
  [[on_stop]] void end() { thread_ = {}; }

  std::jthread thread_;
};

class [[serial]] Account {
 public:
  virtual ~Account() = default;
  [[async("bank")]] virtual mainspring::Future<int> add(int amount) { return balance += amount; }
  [[async]] virtual mainspring::Future<void> run(std::function<void()> work) {
    work();
    return {};
  }
  [[scheduled(fixed_rate = 1s, initial_delay = 1s)]] void double_up() { balance *= 2; }

  int balance = 0;
};

class [[component("summaries")]] Reports {
 public:
  explicit Reports(Note note = {}) : note_(std::move(note)) {}
  void summarise() const { note_("summarise"); }
  void flush(std::stop_token /*stop*/) const { note_("flush"); }
  void print(int /*copies*/) const {}

 private:
  Note note_;
};

class Session : public std::enable_shared_from_this<Session> {
 public:
  [[async]] virtual mainspring::Future<std::shared_ptr<Session>> self() {
    return shared_from_this();
  }
};
