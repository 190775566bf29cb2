#include "admin/trigger_form.hpp"

namespace mainspring::detail::admin {
namespace {

void check_field(const Setting& field) {
  const std::string key = snake_case(field.key);
  if (!std::ranges::contains(trigger_keys, key)) {
    throw FormError("unknown key " + quote(field.key) + suggest_or_list(key, trigger_keys),
                    field.key);
  }
  const std::string text = to_text(field.value);
  // An operator who types 30 does not mean the attribute's 30 milliseconds.
  if ((key.ends_with("_rate") || key.ends_with("_delay")) && is_bare_number(field.value)) {
    throw FormError(key + " needs a unit, as in 30s or 5min", field.key);
  }
  if (const std::size_t at = text.find("${"); at != std::string::npos) {
    throw FormError("placeholders are not filled here; give the value", field.key, {{at, 2}});
  }
}

}  // namespace

Trigger read_trigger_form(std::span<const Setting> fields, const Trigger& current, TimePoint now) {
  std::ranges::for_each(fields, check_field);
  // A cron whose years have passed is only a warning in a build. Here it would stop a live job.
  if (const auto problems = check_job_settings(fields, now); !problems.empty()) {
    const SettingProblem& first = problems.front();
    throw FormError(first.message, first.index ? fields[*first.index].key : "", first.range);
  }
  try {
    Trigger trigger = read_job_spec(fields).trigger;
    if (!is<Trigger::Cron>(trigger)) return trigger;
    return override_job_spec({.name = {}, .trigger = current, .options = {}}, fields).trigger;
  } catch (const Error& error) {
    throw FormError(error.what());
  }
}

}  // namespace mainspring::detail::admin
