#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mainspring::detail {

/// The candidate that `word` is most likely a misspelling of. Letter case is ignored.
std::optional<std::string_view> closest(std::string_view word,
                                        std::span<const std::string_view> candidates);

/// "; did you mean 'x'?" for the closest candidate, or nothing. Ends an error message.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace mainspring::detail
