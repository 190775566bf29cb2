#include "store/call_worker.hpp"

#include <format>

namespace mainspring::detail::store {
namespace {

constexpr std::size_t longest_name = 1000;
constexpr std::size_t methods_per_batch = 50;
constexpr Duration rescue_period = std::chrono::minutes(1);

}  // namespace

struct CallWorker::Method {
  const std::string name;
  const CallSite site;
  void* const object;
  const reflect::Method& method;
  const std::shared_ptr<Lane> lane;

  /// From its object's start until its removal.
  std::atomic<bool> is_enabled{false};
  /// When its first waiting call is due, as far as this node knows.
  TimePoint next = never;
  Waitlist<Method>::Position position{};
};

struct CallWorker::CallClaim final : Claim {
  CallClaim(CallWorker& worker, std::shared_ptr<Method> of, HeldCall held, std::stop_token term)
      : Claim(worker.completions_, of->lane, std::move(term)),
        is_claiming(worker.node_.is_claiming),
        method(std::move(of)),
        call(std::move(held)) {
    run = {.scheduled_time = call.due, .attempt = call.attempt};
  }

  std::optional<Duration> admit() noexcept override {
    // The object's stop hooks wait only for the calls that were in its executor before.
    return method->is_enabled && is_claiming && start() ? std::optional(Duration()) : std::nullopt;
  }

  const std::atomic<bool>& is_claiming;
  const std::shared_ptr<Method> method;
  const HeldCall call;
};

struct CallWorker::Batch {
  struct Wanted {
    std::shared_ptr<Method> method;
    std::size_t room;
    std::vector<HeldCall> calls{};
  };

  std::vector<Wanted> wanted;
  std::vector<std::string> unread;
  bool rescues = false;
  /// Something has happened whose last effects may be still to come.
  bool follows_up = false;

  /// When methods' first waiting calls are due.
  std::map<std::string, TimePoint> next;
  std::map<std::string, std::string> unserved;
  std::optional<std::string> last_failed;
  std::vector<std::string> failures;
};

void CallWorker::bind(const Object& object, const reflect::Method& method, const CallSite& site) {
  const std::string name = object.name_of(method);
  if (name.size() > longest_name) {
    throw Error("a durable method's name may have at most 1,000 bytes");
  }
  const auto bound = std::shared_ptr<Method>(
      new Method{name, site, object.address(), method, node_.lanes.of(Host::executor_of(site))});
  const std::lock_guard lock(mutex_);
  if (!methods_.emplace(name, bound).second) {
    throw Error(
        "there is already a durable method named " + name +
            ", and calls are stored by that name: rename an overload, or give each object a "
            "mainspring::Instance",
        ErrorCode::name_taken);
  }
  by_object_.emplace(&object, bound);
  unread_.push_back(name);
  unserved_.erase(name);
}

bool CallWorker::serves(const Object& object) const {
  const std::lock_guard lock(mutex_);
  return by_object_.contains(&object);
}

void CallWorker::enable(const Object& object) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = by_object_.equal_range(&object);
  for (auto bound = first; bound != last; ++bound) {
    bound->second->is_enabled = true;
    expect(*bound->second, never);
  }
}

void CallWorker::release(const Object& object) noexcept {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = by_object_.equal_range(&object);
  if (first == last) return;
  for (auto bound = first; bound != last; ++bound) {
    bound->second->is_enabled = false;
    waitlist_.remove(*bound->second);
    methods_.erase(bound->second->name);
  }
  by_object_.erase(first, last);
  // Calls of its may be left waiting.
  next_rescue_ = std::min(next_rescue_, node_.lease.now() + rescue_period);
  node_.wakeup->ring();
}

void CallWorker::expect(Method& method, TimePoint due) {
  method.next = std::min(method.next, due);
  if (method.is_enabled && method.next != never) waitlist_.put(method, *method.lane, method.next);
}

void CallWorker::invalidate(const std::optional<std::string>& method) {
  const std::lock_guard lock(mutex_);
  if (!method) {
    wants_rescue_ = true;
  } else if (const auto found = methods_.find(*method); found != methods_.end()) {
    expect(*found->second, node_.lease.now());  // Behind the methods whose calls are older.
  }
}

void CallWorker::check(Health& health) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [name, text] : unserved_) health.add({Health::Level::degraded, name, text});
  if (last_failed_) {
    health.add({Health::Level::degraded, *last_failed_,
                "calls are kept as failed: retry or discard them"});
  }
}

TimePoint CallWorker::next_visit() {
  const std::lock_guard lock(mutex_);
  const TimePoint now = node_.lease.now();
  if (wants_rescue_ || !unread_.empty()) return now;
  return node_.is_claiming ? std::min(next_rescue_, waitlist_.next_opening(now)) : next_rescue_;
}

void CallWorker::plan(Batch& batch) {
  const std::shared_ptr<const Membership> membership = node_.lease.membership();
  const std::lock_guard lock(mutex_);
  const TimePoint now = node_.lease.now();
  const bool nodes_changed = std::exchange(membership_, membership) != membership;
  batch.follows_up = std::exchange(wants_rescue_, false) || nodes_changed;
  batch.rescues = batch.follows_up || now >= next_rescue_;
  if (batch.rescues) {
    unread_.clear();
    next_rescue_ = never;
  }
  for (; !unread_.empty() && batch.unread.size() < batch_size; unread_.pop_back()) {
    batch.unread.push_back(std::move(unread_.back()));
  }
  if (node_.is_claiming) plan_claims(batch, now);
}

// The methods that have waited longest go first, and share their lane's room.
void CallWorker::plan_claims(Batch& batch, TimePoint now) {
  const auto openings = waitlist_.openings(now, methods_per_batch);
  for (const auto& [line, lane_room] : openings) {
    std::size_t room = std::min(batch_size, lane_room);
    const std::size_t most = std::min(room, methods_per_batch / openings.size());
    std::vector<Method*> due;
    for (const auto& [time, method] : *line) {
      if (time > now || due.size() == most) break;
      due.push_back(method);
    }
    std::size_t left = due.size();
    for (Method* method : due) {
      const std::size_t part = (room + left - 1) / left;
      room -= part;
      --left;
      batch.wanted.push_back({methods_.at(method->name), part});
      method->next = never;  // So that a notification that comes meanwhile is not lost.
      waitlist_.remove(*method);
    }
  }
}

void CallWorker::work() {
  ended_.append_range(completions_.take() | std::views::as_rvalue);
  const std::stop_token term = node_.lease.term();
  Batch batch;
  plan(batch);
  if (ended_.empty() && batch.wanted.empty() && batch.unread.empty() && !batch.rescues) return;

  node_.session.transact([&](Tables& tables) {
    // Before reading the membership, so that every node that a call names is a member unless it has
    // gone.
    const std::vector<HeldCall> held =
        batch.rescues ? tables.held_calls() : std::vector<HeldCall>();
    const Membership membership = node_.lease.read_membership(tables);
    record_ends(tables, batch, membership);
    if (batch.rescues) rescue(tables, batch, held, membership);
    for (const std::string& name : batch.unread) batch.next[name] = tables.next_call(name);
    for (auto& [method, room, calls] : batch.wanted) {
      if (membership.has(node_.id)) calls = tables.claim_calls(method->name, membership.now, room);
      const TimePoint next = tables.next_call(method->name);
      const bool is_locked = calls.empty() && next <= membership.now;
      batch.next[method->name] = is_locked ? membership.now + lock_delay : next;
    }
  });
  merge(batch);
  for (auto& [method, room, calls] : batch.wanted) {
    for (HeldCall& call : calls) launch(method, std::move(call), term);
  }
}

RetryPolicy CallWorker::policy_of(const Method* method) const noexcept {
  const RetryPolicy of_store{node_.options.call_retries, node_.options.call_backoff};
  return method ? of_store.with(Host::options_of(method->site)) : of_store;
}

ReleasedCall CallWorker::after_failure(const CallClaim& claim, const Membership& membership) const {
  const Outcome& outcome = claim.ending.outcome;
  int failures = std::max(0, claim.call.attempt - 1 - claim.call.postponed);
  // During a deploy, another node may have the method that it fits.
  const bool can_succeed =
      !error_as<reflect::DecodeError>(outcome.error) || membership.members.size() > 1;
  const RetryPolicy policy = can_succeed ? policy_of(claim.method.get()) : RetryPolicy();
  const std::optional<Duration> delay = plan_retry(policy, outcome, failures);
  return {&claim.call, claim.call.attempt, membership.now + delay.value_or(Duration()),
          !delay,      outcome.message,    outcome.retry_after.has_value()};
}

void CallWorker::record_ends(Tables& tables, Batch& batch, const Membership& membership) {
  std::vector<RowId> done;
  std::vector<ReleasedCall> released;
  for (const std::shared_ptr<Claim>& ended : ended_) {
    const auto& claim = static_cast<const CallClaim&>(*ended);
    const HeldCall& call = claim.call;
    if (claim.ending.kind == Ending::Kind::unstarted) {
      released.push_back({&call, call.attempt - 1, call.due});
    } else if (claim.ending.outcome.has_returned()) {
      done.push_back(call.id);  // Even without a lease: it has run once.
    } else {
      released.push_back(after_failure(claim, membership));
    }
  }
  tables.erase_calls(done);
  release(tables, batch, released);
}

void CallWorker::rescue(Tables& tables, Batch& batch, const std::vector<HeldCall>& held,
                        const Membership& membership) {
  std::vector<ReleasedCall> released;
  for (const HeldCall& call : held) {
    if (call.node == node_.id) {
      // One that this node does not know of comes from a commit whose answer was lost.
      if (held_.contains({call.id, call.attempt})) continue;
      released.push_back({&call, call.attempt - 1, call.due});
    } else if (!membership.has(call.node)) {
      // It may never have started, so this is not its last attempt unless it keeps happening.
      const std::lock_guard lock(mutex_);
      const auto served = methods_.find(call.method);
      const int retries =
          policy_of(served != methods_.end() ? served->second.get() : nullptr).retries;
      const bool gives_up = call.attempt - call.postponed - 1 > retries;
      released.push_back(
          {&call, call.attempt, gives_up ? membership.now : call.due, gives_up, cut_short_error});
    }
  }
  release(tables, batch, released);
  batch.last_failed = tables.last_failed_method();

  const Duration grace = membership.members.size() > 1 ? rescue_period : Duration::zero();
  for (const auto& [name, next] : tables.next_calls()) {
    batch.next[name] = next;
    if (next > membership.now - grace) continue;
    batch.unserved[name] = "stored calls have waited since " + format_instant(next) +
                           ", and this node has no such durable method";
  }
}

void CallWorker::release(Tables& tables, Batch& batch, const std::vector<ReleasedCall>& calls) {
  tables.release_calls(calls);
  std::set<std::string> methods;
  for (const auto& [call, attempts, time, failed, error, is_postponed] : calls) {
    if (failed) {
      batch.last_failed = call->method;
      batch.failures.push_back(std::format("{}: call {} is kept as failed after attempt {}: {}",
                                           call->method, call->id, attempts, error));
      continue;
    }
    TimePoint& next = batch.next.try_emplace(call->method, never).first->second;
    const bool is_refused = attempts < call->attempt;
    next = std::min(next, is_refused ? node_.lease.now() + refusal_delay : time);
    if (methods.insert(call->method).second) tables.notify({.method = call->method});
  }
}

void CallWorker::merge(Batch& batch) {
  for (const std::shared_ptr<Claim>& ended : std::exchange(ended_, {})) {
    const HeldCall& call = static_cast<const CallClaim&>(*ended).call;
    held_.erase({call.id, call.attempt});
  }
  std::unique_lock lock(mutex_);
  for (const auto& [name, next] : batch.next) {
    const auto found = methods_.find(name);
    if (found == methods_.end()) continue;
    expect(*found->second, next);
    batch.unserved.erase(name);
  }
  if (batch.rescues || batch.last_failed) last_failed_ = batch.last_failed;
  if (batch.rescues) {
    for (const auto& [name, text] : batch.unserved) {
      if (!unserved_.contains(name)) batch.failures.push_back(std::format("{}: {}", name, text));
    }
    unserved_ = std::move(batch.unserved);
    // A transaction that was given up on, here or on a node that has gone, can still commit.
    const Duration pause = batch.follows_up ? node_.options.lease : rescue_period;
    if (node_.is_shared) next_rescue_ = std::min(next_rescue_, node_.lease.now() + pause);
  }
  lock.unlock();
  for (const std::string& text : batch.failures)
    node_.reporter.log_repeated(text, LogLevel::error, text);
}

void CallWorker::launch(const std::shared_ptr<Method>& method, HeldCall call,
                        const std::stop_token& term) {
  held_.emplace(call.id, call.attempt);
  const auto claim = std::make_shared<CallClaim>(*this, method, std::move(call), term);
  node_.lanes.add(method->lane, claim);
  Host::launch(method->site, claim, method->method, method->object, claim->call.arguments);
}

}  // namespace mainspring::detail::store
