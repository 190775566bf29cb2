#include <mainspring/executor.hpp>

#include "execute/adapter.hpp"
#include "execute/pool.hpp"

namespace mainspring {
namespace {

std::shared_ptr<detail::Pool> make_pool(PoolOptions options) {
  validate(options);
  if (options.thread_name_prefix.empty()) options.thread_name_prefix = "pool-";
  return std::make_shared<detail::Pool>(options);
}

}  // namespace

PoolOptions PoolOptions::thread_per_task(std::size_t cap) {
  return {.core_size = 0,
          .max_size = cap,
          .queue_capacity = 0,
          .keep_alive = {},
          .reuse_threads = false};
}

void validate(const PoolOptions& options) {
  if (options.max_size < 1 || options.max_size > max_pool_threads) {
    throw Error("max_size must be from 1 to " + std::to_string(max_pool_threads));
  }
  if (options.core_size > options.max_size) {
    throw Error("core_size (" + std::to_string(options.core_size) + ") is more than max_size (" +
                std::to_string(options.max_size) + ")");
  }
  if (options.keep_alive < Duration::zero() || options.keep_alive > max_duration) {
    throw Error("keep_alive must be from 0 to 50 years");
  }
}

ThreadPool::ThreadPool(PoolOptions options) : pool_(make_pool(std::move(options))) {}
ThreadPool::~ThreadPool() { stop(); }
void ThreadPool::execute(Task&& task) { pool_->execute(std::move(task)); }
ExecutorStats ThreadPool::stats() const { return pool_->stats(); }
void ThreadPool::stop(Queued queued) { pool_->stop(queued); }

std::shared_ptr<Executor> make_executor(std::function<void(std::function<void()>)> submit) {
  if (!submit) throw Error("make_executor needs a function");
  return std::make_shared<detail::Adapter>(std::move(submit));
}

}  // namespace mainspring
