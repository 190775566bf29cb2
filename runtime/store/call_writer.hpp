#pragma once

#include "store/session.hpp"

namespace mainspring::detail::store {

/// Stores durable calls. Those that are made while one commit is on its way share the next.
/// Thread-safe.
class CallWriter {
 public:
  static constexpr std::size_t max_arguments = 16 << 20;

  explicit CallWriter(Session& session) noexcept : session_(session) {}

  /// Returns once the call is stored. Throws Error.
  void write(const std::string& method, std::string arguments);

 private:
  struct Group;

  void commit(Group& group) noexcept;

  Session& session_;
  std::mutex mutex_;
  std::shared_ptr<Group> open_;
};

}  // namespace mainspring::detail::store
