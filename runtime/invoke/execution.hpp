#pragma once

#include "execute/this_thread.hpp"
#include "invoke/retry.hpp"
#include "invoke/run_environment.hpp"

namespace mainspring::detail {

/// A run, as the threads that are in it see it.
class CurrentRun {
 public:
  /// While it lives, this thread is in `run`.
  class Scope {
   public:
    explicit Scope(CurrentRun& run) noexcept : run_(run) {
      run.outer = std::exchange(this_thread.run, &run);
    }
    Scope(const Scope&) = delete;
    ~Scope() { this_thread.run = run_.outer; }

   private:
    CurrentRun& run_;
  };

  virtual const Run& facts() = 0;
  /// Calls `work` once, inside the caller's context if there is one. Throws what it throws.
  void in_context(const std::function<void()>& work) const;

  /// Its job, if any. It is only compared.
  const void* job = nullptr;
  const Context* context = nullptr;
  /// The run that was waiting on this thread when this one began.
  CurrentRun* outer = nullptr;

 protected:
  ~CurrentRun() = default;
};

/// One attempt of a job, a call or a hook: the only source of a run's stop token, timeout, context,
/// interceptors and events.
///
/// Its owner sets the public members, and calls `invoke`, `end` and `publish_end`, each in a Scope.
class Execution final : public CurrentRun, private Timer::Entry {
  RunEnvironment& environment_;

 public:
  enum class Kind : std::uint8_t {
    job_or_start_hook,
    /// Its errors go where those of calls do. Nothing but its timeout stops it apart from the App.
    posted_call,
    call,
    /// The App's stop has been requested already, so with a timeout only that stops it.
    stop_hook,
    /// It only takes another run to its executor.
    carrier,
  };

  Execution(RunEnvironment& environment, const std::string& called,
            Kind of = Kind::job_or_start_hook) noexcept
      : environment_(environment), kind(of), name(&called) {}

  /// Returns the Future that the attempt still waits for, if any.
  std::shared_ptr<FutureCore> invoke(Body& body) noexcept;
  /// In place of `invoke`, for a body that was called before this was found to be needed.
  std::shared_ptr<FutureCore> take_over(Body& body, std::exception_ptr error) noexcept;
  /// Once that Future is complete.
  Outcome end() noexcept;
  void publish_end(const Outcome& outcome) noexcept;
  /// It has succeeded, and neither `end` nor `publish_end` has anything to do.
  [[nodiscard]] bool is_uneventful() const noexcept {
    return !error_ && !future_ && !timeout && !on_app_stop_ && !is_heard();
  }

  const Run& facts() override;
  /// For any thread that keeps this alive meanwhile.
  std::stop_source stop_source();
  [[nodiscard]] bool has_timed_out() const noexcept { return timed_out_; }
  [[nodiscard]] bool is_heard() const noexcept {
    return environment_.is_observed && kind != Kind::carrier &&
           environment_.events.has_listeners(job != nullptr);
  }

  const Kind kind;
  /// It must outlive the run.
  const std::string* name;
  /// All but `stop`. Without a `scheduled_time` it gets one when that is first needed.
  Run run;
  /// A source is made only for a run that asks for its token, unless the owner puts one here.
  std::stop_source stop{std::nostopstate};
  /// Null for a run of no method.
  const Chain* chain = nullptr;
  std::optional<Duration> timeout;
  /// Counts it from its timeout to its end, if the owner gives one.
  std::atomic<int>* overdue_runs = nullptr;
  /// In uptime. If the owner does not know, the clock is read when that is needed.
  std::optional<Duration> started;
  Duration lateness{};

 private:
  struct PassOnStop {
    std::stop_source to;
    void operator()() noexcept { to.request_stop(); }
  };

  void invoke_observed(Body& body);
  void explain(Outcome& outcome) const noexcept;
  void note_start() noexcept;
  Task expire() noexcept override;
  [[nodiscard]] JobEvent event(JobEvent::Kind what) const noexcept;

  const Route* route_ = nullptr;
  std::exception_ptr error_;
  std::shared_ptr<FutureCore> future_;
  std::optional<std::stop_callback<PassOnStop>> on_app_stop_;
  AdaptiveMutex stop_lock_;
  std::atomic<bool> timed_out_{false};
};

/// The Body of a job or a hook.
class JobCall final : public BodyWithResult<Future<void>> {
 public:
  explicit JobCall(const JobBody& body) noexcept : body_(body) {}
  void call() override { keep(body_); }

  /// Makes `body` that of a method.
  static JobBody bind(JobBody body, const void* object, const Chain& chain) noexcept {
    body.object_ = object;
    body.chain_ = &chain;
    return body;
  }
  static const void* object_of(const JobBody& body) noexcept { return body.object_; }
  static const Chain* chain_of(const JobBody& body) noexcept { return body.chain_; }

 private:
  const JobBody& body_;
};

/// A run that is decided elsewhere: claimed by a store, or asked for by a test.
class Launch {
 public:
  virtual ~Launch() = default;

  /// As the run is about to start: how late it is, or nothing to drop it. It must not block.
  virtual std::optional<Duration> admit() noexcept = 0;
  /// Called once, with no lock held. Null if the run never started.
  virtual void end(const Outcome* outcome) noexcept = 0;

  Run run;
  std::stop_source stop;
};

}  // namespace mainspring::detail
