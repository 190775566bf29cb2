#include "store/session.hpp"

namespace mainspring::detail::store {

Session::Lock::Lock(Session& session) : session_(session) {
  const std::uint64_t failures = session.failures_;
  const std::lock_guard gate(session.gate_);
  lock_ = std::unique_lock(session.mutex_);
  if (session.failure_ && session.failures_ != failures)
    throw Error(*session.failure_, ErrorCode::store_away);
}

void Session::Lock::run(const Work& work) {
  std::optional<Tables>& tables = session_.tables_;
  try {
    if (!tables) {
      tables.emplace(session_.database_.connect(label_of(session_.self_), session_.timeout_),
                     session_.options_, session_.self_);
      session_.failure_.reset();
    }
    work(*tables);
  } catch (const std::exception& error) {
    if (!tables) {
      session_.failure_ = error.what();
      ++session_.failures_;
    }
    tables.reset();
    throw;
  }
}

void Session::Lock::transact(const Work& work) {
  const bool was_open = session_.tables_.has_value();
  try {
    run(&Tables::begin);
  } catch (const Error&) {
    if (!was_open) throw;
    run(&Tables::begin);  // The connection may have died while it was idle.
  }
  run(work);
  try {
    run(&Tables::commit);
  } catch (const Error& error) {
    throw Error(std::string(error.what()) + "; it is not known whether the change was stored",
                ErrorCode::outcome_unknown);
  }
}

void Session::close(const std::function<void()>& last) noexcept {
  const std::lock_guard lock(mutex_);
  if (last) last();
  tables_.reset();
}

}  // namespace mainspring::detail::store
