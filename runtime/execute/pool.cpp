#include "execute/pool.hpp"

#include "base/steady_wait.hpp"
#include "execute/this_thread.hpp"

#include <algorithm>

namespace mainspring::detail {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// Tasks that take longer than this probably block, so they get more threads than there are cores.
constexpr Duration blocking_task = 20us;
// Tasks that take less than this run no faster on a second core.
constexpr Duration trivial_task = 1us;
// While tasks stream in, a thread looks for more no oftener than this.
constexpr Duration batch_interval = 4us;
constexpr Duration shortest_nap = 50us, longest_nap = 1ms;
// A thread spins before it sleeps only if its last pause was so short that spinning would have
// paid.
constexpr Duration spin_time = 50us, pause_worth_spinning = 100us;

}  // namespace

Pool::Pool(const PoolOptions& options) : QueueExecutor(options, options.max_size) {}

Pool* Pool::behind(Executor& executor) noexcept {
  const auto* facade = dynamic_cast<ThreadPool*>(&executor);
  return facade ? facade->pool_.get() : nullptr;
}

ExecutorStats Pool::stats() const {
  ExecutorStats stats = queue_stats();
  const std::lock_guard lock(mutex_);
  stats.running += lent_;
  stats.threads = workers_.size();
  stats.max_threads = options().max_size;
  return stats;
}

bool Pool::saturated() const noexcept { return queue_stats().running >= options().max_size; }

Pool::Pushed Pool::push(Task& task, std::size_t allowance) {
  const std::lock_guard lock(mutex_);
  if (phase_ == Phase::refusing || (phase_ == Phase::draining && this_thread.pool != this)) {
    return Pushed::closed;
  }
  // The first thread comes before the task, so that nothing is queued with nobody to run it.
  const bool first = workers_.empty();
  if (first && !spawn(Role::active)) {
    throw CallError("the task was rejected: the system will not start a thread", Refusal::rejected);
  }
  if (!queue_.push(task, allowance)) return Pushed::full;
  if (!first) recruit();
  update_flag();
  return Pushed::yes;
}

void Pool::recruit() noexcept {
  const Role role = active_ == 0 ? Role::active : Role::standby;
  Worker* recruit = standby_;
  if (recruit && role == Role::standby) return;
  if (!recruit && !idle_.empty()) {
    recruit = idle_.back();  // The most recent, so that the others can time out.
    idle_.pop_back();
  }
  if (recruit) {
    assign(*recruit, role);
    recruit->wake.notify_one();
  } else if (workers_.size() < options().max_size) {
    spawn(role);  // If that fails, the threads that there are get to the task.
  }
}

bool Pool::spawn(Role role) noexcept {
  try {
    Workers fresh(1);
    idle_.reserve(options().max_size);
    fresh.front().thread = std::thread(
        [pool = shared_from_this(), self = fresh.begin(), number = threads_started_ + 1] {
          name_this_thread(pool->options().thread_name_prefix, std::to_string(number));
          pool->work(self);
        });
    if (threads_started_++ == 0) fork_depth_ = fork_depth();
    assign(fresh.front(), role);
    workers_.splice(workers_.end(), fresh);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

bool Pool::lend_thread(Task& task) noexcept {
  const std::lock_guard lock(mutex_);
  if (!spawn(Role::idle)) return false;
  workers_.back().only_task = std::move(task);
  ++lent_;
  return true;
}

void Pool::assign(Worker& worker, Role role) noexcept {
  if (worker.role == Role::active) --active_;
  if (worker.role == Role::standby) standby_ = nullptr;
  worker.role = role;
  if (role == Role::active) ++active_;
  if (role == Role::standby) {
    standby_ = &worker;
    mark_ = {Steady::now(), queue_.counts().finished};
  }
}

void Pool::update_flag() noexcept {
  const bool can_recruit = !idle_.empty() || workers_.size() < options().max_size;
  queue_.set_flag(phase_ != Phase::open || active_ == 0 || (!standby_ && can_recruit));
}

void Pool::work(Workers::iterator self) {
  this_thread.pool = this;
  std::unique_lock lock(mutex_);
  if (self->only_task) {
    lock.unlock();
    run(self->only_task);
    lock.lock();
    --lent_;
    if (try_to_leave(self, lock)) return;
  }
  for (Time idle_since{};;) {
    if (self->role == Role::standby) {
      stand_by(*self, lock);
    } else if (self->role == Role::idle) {
      if (!idle(*self, lock) && try_to_leave(self, lock)) return;
    } else {
      lock.unlock();
      run_tasks(idle_since);
      idle_since = Steady::now();
      lock.lock();
      if (!options().reuse_threads && try_to_leave(self, lock)) return;
      if (queue_.flag_if_empty()) assign(*self, Role::idle);
    }
  }
}

void Pool::run_tasks(Time idle_since) noexcept {
  const bool spins = cores_ > 1 && Steady::now() - idle_since < pause_worth_spinning;
  do {
    for (std::size_t ran = 0, last = 0;; last = ran) {
      const Time looked = Steady::now();
      if (ran = run_batch(); ran == 0) break;
      if (!options().reuse_threads) return;
      // Following a busy producer step by step would cost it a cache miss for every task.
      if (cores_ == 1 || (ran == 1 && last != 1)) continue;
      while (Steady::now() - looked < batch_interval) relax();
      if (ran == 1) ran = 0;
    }
  } while (spins && spin_for_work());
}

std::size_t Pool::run_batch() noexcept {
  std::size_t ran = 0;
  Task task;
  for (bool found = queue_.pop(task, 0); found;) {
    run(task);
    ++ran;
    if (!options().reuse_threads) {
      queue_.finish(1);
      break;
    }
    found = queue_.pop(task, 1, TaskQueue::Look::at_those_seen);
  }
  return ran;
}

bool Pool::spin_for_work() const noexcept {
  // Looking without a pause would take the cache line from a producer as it writes.
  for (const Time end = Steady::now() + spin_time; Steady::now() < end;) {
    for (int look = 0; look < 32; ++look) {
      for (int i = 0; i < 3; ++i) relax();
      if (!queue_.empty()) return true;
    }
    std::this_thread::yield();
  }
  return false;
}

void Pool::stand_by(Worker& self, std::unique_lock<std::mutex>& lock) {
  for (Duration nap = shortest_nap; self.role == Role::standby;) {
    const TaskQueue::Counts counts = queue_.counts();
    const Progress last = std::exchange(mark_, {Steady::now(), counts.finished});
    const Duration effort = (mark_.time - last.time) * active_;
    const std::uint64_t done = counts.finished - last.finished;
    const bool backlog = counts.waiting() > active_ && active_ < cores_;
    const bool slow =
        effort >= (backlog ? trivial_task : blocking_task) * done || !options().reuse_threads;

    if (!slow) {
      wait_steadily(self.wake, lock, mark_.time + nap, [&] { return self.role != Role::standby; });
      nap = std::min(2 * nap, longest_nap);
    } else if (queue_.flag_if_empty()) {
      assign(self, Role::idle);
    } else {
      assign(self, Role::active);
      // Whatever this thread does not take itself needs a new standby.
      queue_.set_flag(true);
      if (queue_.counts().waiting() > 1) recruit();
      update_flag();
    }
  }
}

bool Pool::idle(Worker& self, std::unique_lock<std::mutex>& lock) {
  if (active_ == 0) queue_.shrink();
  idle_.push_back(&self);
  const auto wanted = [&] {
    return self.role != Role::idle || phase_ != Phase::open || joiners_ != 0;
  };
  const bool timed_out =
      workers_.size() > options().core_size &&
      !wait_steadily(self.wake, lock, Steady::now() + options().keep_alive, wanted);
  if (!timed_out || workers_.size() <= options().core_size) self.wake.wait(lock, wanted);
  if (self.role != Role::idle) return true;
  std::erase(idle_, &self);
  return false;
}

bool Pool::try_to_leave(Workers::iterator self, std::unique_lock<std::mutex>& lock) {
  Workers leaving;
  leaving.splice(leaving.end(), workers_, self);
  assign(*self, Role::idle);
  if (!queue_.flag_if_empty()) {
    recruit();
    if (active_ != 0 && queue_.counts().waiting() > 1) recruit();
    if (active_ == 0) {  // No successor could be started.
      workers_.splice(workers_.end(), leaving);
      assign(*self, Role::active);
      return false;
    }
  }
  update_flag();
  if (detaches_threads) self->thread.detach();
  std::thread previous = std::exchange(departed_, std::move(self->thread));
  if (workers_.empty()) all_left_.notify_all();
  lock.unlock();
  if (previous.joinable()) previous.join();
  return true;
}

void Pool::stop(Queued queued) {
  // In a forked child, its threads are the parent's.
  if (fork_depth() != fork_depth_ && threads_started_ != 0) return;
  std::unique_lock lock(mutex_);
  phase_ = std::max(phase_, queued == Queued::run ? Phase::draining : Phase::refusing);
  update_flag();
  for (Worker& worker : workers_) worker.wake.notify_one();
  lock.unlock();
  if (queued == Queued::refuse) refuse_queued(Refusal::shut_down);
  release_threads();
}

void Pool::release_threads() {
  if (this_thread.pool == this) return;
  std::unique_lock lock(mutex_);
  ++joiners_;
  for (Worker& worker : workers_) worker.wake.notify_one();
  all_left_.wait(lock, [&] { return workers_.empty(); });
  --joiners_;
  std::thread last = std::move(departed_);
  lock.unlock();
  if (last.joinable()) last.join();
}

Pool::~Pool() {
  if (departed_.joinable()) departed_.detach();  // It was stopped from inside, so nobody waits.
}

}  // namespace mainspring::detail
