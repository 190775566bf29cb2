#include "execute/ledger.hpp"

#include "execute/route.hpp"
#include "execute/this_thread.hpp"

namespace mainspring::detail {

Ledger::Parked::Parked(std::function<bool()> released)
    : ledger_(this_thread.route ? &this_thread.route->ledger() : nullptr) {
  if (!ledger_) return;
  const std::lock_guard lock(ledger_->mutex_);
  place_ = ledger_->parked_.insert(ledger_->parked_.end(), std::move(released));
  ++ledger_->parking_epoch_;
}

Ledger::Parked::~Parked() {
  if (!ledger_) return;
  const std::lock_guard lock(ledger_->mutex_);
  ledger_->parked_.erase(place_);
  ++ledger_->parking_epoch_;
}

Ledger::Parking Ledger::parking() const {
  const std::lock_guard lock(mutex_);
  Parking parking{.epoch = parking_epoch_};
  for (const auto& released : parked_) parking.blocked += released() ? 0U : 1U;
  return parking;
}

void Ledger::give_call_errors_to(ErrorHandler handler) {
  const bool has_handler = handler != nullptr;
  call_handler_.on_error(std::move(handler));
  has_call_handler_ = has_handler;
}

void Ledger::set_context_hook(ContextHook hook) {
  const std::lock_guard lock(mutex_);
  context_hook_ = hook ? &context_hooks_.emplace_back(std::move(hook)) : nullptr;
}

}  // namespace mainspring::detail
