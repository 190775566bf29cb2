#pragma once

#include <mainspring/trigger.hpp>
#include "app/host.hpp"

#include <span>

namespace mainspring::detail::admin {

/// A fault in the fields of a reschedule request.
class FormError : public Error {
 public:
  explicit FormError(const std::string& message, std::string key = {},
                     std::optional<ParseError::Range> place = {})
      : Error(message), field(std::move(key)), range(place) {}

  /// Empty for the form as a whole.
  std::string field;
  /// The bytes at fault in the field's text.
  std::optional<ParseError::Range> range;
};

/// Reads the trigger keys of `[[scheduled]]` by its rules, but a duration needs its unit and no
/// placeholder is filled. A cron without a zone keeps that of `current`. Throws FormError.
Trigger read_trigger_form(std::span<const Setting> fields, const Trigger& current, TimePoint now);

}  // namespace mainspring::detail::admin
