#pragma once

#include "store/tables.hpp"

#include <atomic>
#include <mutex>

namespace mainspring::detail::store {

/// A connection that threads take turns on. It is opened when needed, and again after a failure.
class Session {
 public:
  using Work = std::function<void(Tables&)>;

  /// The only use of a session, while it lives.
  class Lock {
   public:
    /// Throws Error if the connection failed while this waited, so that waits do not add up.
    explicit Lock(Session& session);

    /// Each statement commits by itself. Throws Error.
    void run(const Work& work);
    /// Throws Error. Nothing has been stored then, unless the message says that it is not known.
    void transact(const Work& work);

   private:
    Session& session_;
    std::unique_lock<std::mutex> lock_;
  };

  Session(Database& database, const StoreOptions& options, NodeId self, Duration timeout) noexcept
      : database_(database), options_(options), self_(self), timeout_(timeout) {}

  void transact(const Work& work) { Lock(*this).transact(work); }
  /// Calls `last` as if in a session.
  void close(const std::function<void()>& last = {}) noexcept;

 private:
  Database& database_;
  const StoreOptions& options_;
  const NodeId self_;
  const Duration timeout_;

  /// Held by the next in line, so that a busy thread cannot starve the others.
  std::mutex gate_;
  std::mutex mutex_;
  std::optional<Tables> tables_;
  std::atomic<std::uint64_t> failures_{0};
  /// Why the last try to connect failed, unless one has succeeded since.
  std::optional<std::string> failure_;
};

}  // namespace mainspring::detail::store
