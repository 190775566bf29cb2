#pragma once

#include <mainspring/time.hpp>

#include <atomic>
#include <cstdint>
#include <string>

namespace mainspring::detail {

/// Sleeps while `word` is `expected`, for at most `timeout`. It may also wake for no reason.
void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                Duration timeout) noexcept;
/// Uses only the address, so `word` may be gone.
void futex_wake_all(const std::atomic<std::uint32_t>* word) noexcept;

/// The name that `top -H` shows: `prefix` cut so that `suffix` fits.
void name_this_thread(const std::string& prefix, const std::string& suffix = {}) noexcept;

}  // namespace mainspring::detail
