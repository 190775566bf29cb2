#include "check/rules.hpp"

#include "base/suggest.hpp"
#include "config/job_spec.hpp"
#include "config/placeholders.hpp"
#include "config/run_options.hpp"

#include <format>
#include <set>

namespace mainspring::codegen {
namespace {

// A range of a string's value is a range of its literal only if that has no escapes.
Place place_in_string(const Argument& argument, std::optional<ParseError::Range> range) {
  const auto* text = std::get_if<std::string>(&argument.value);
  const Place& literal = argument.value_place;
  if (!range || text == nullptr || literal.text() != '"' + *text + '"') return literal;
  return {literal.source, literal.offset + 1 + range->offset, range->length};
}

void report(const std::vector<detail::SettingProblem>& problems,
            std::span<const Argument> arguments, const Place& whole, Diagnostics& diagnostics) {
  for (const detail::SettingProblem& problem : problems) {
    Place place = whole;
    if (problem.index) {
      const Argument& argument = arguments[*problem.index];
      place = problem.part == detail::SettingProblem::Part::key
                  ? argument.key_place
                  : place_in_string(argument, problem.range);
    }
    if (problem.severity == detail::SettingProblem::Severity::error) {
      diagnostics.error(place, problem.message);
    } else {
      diagnostics.warning(place, problem.message);
    }
  }
}

// It means what it means on a job.
void check_run_option(const Argument& argument, Diagnostics& diagnostics) {
  const detail::Setting of_a_job[] = {{argument.key, argument.value},
                                      {"initial_delay", Duration()}};
  report(detail::check_job_settings(of_a_job, {}), {&argument, 1}, argument.key_place, diagnostics);
}

void check_scheduled(Annotation& annotation, TimePoint now, Diagnostics& diagnostics) {
  std::vector<detail::Setting> settings;
  for (const Argument& argument : annotation.arguments) {
    if (argument.key.empty()) {
      const bool is_text = std::holds_alternative<std::string>(argument.value);
      diagnostics.error(argument.value_place, "each argument of [[scheduled]] needs a key")
          .fix("for example", std::format("{} = {}", is_text ? "cron" : "fixed_rate",
                                          argument.value_place.text()));
      return;
    }
    settings.push_back({argument.key, argument.value});
  }
  report(detail::check_job_settings(settings, now), annotation.arguments, annotation.place,
         diagnostics);
  for (Argument& argument : annotation.arguments) {
    argument.key = std::string(detail::job_key(argument.key).value_or(argument.key));
  }
}

void check_name(const Argument& argument, Diagnostics& diagnostics) {
  const auto* text = std::get_if<std::string>(&argument.value);
  if (text == nullptr || text->empty()) {
    diagnostics.error(argument.value_place,
                      std::format("'{}' must be a string that is not empty", argument.key));
    return;
  }
  try {
    detail::fill_defaults(*text);
  } catch (const ParseError& error) {
    diagnostics.error(place_in_string(argument, error.range()), error.what());
  } catch (const Error& error) {
    diagnostics.error(argument.value_place, error.what());
  }
}

// A positional argument stands for the first of `keys`.
void check_keys(Annotation& annotation, std::span<const std::string_view> keys,
                Diagnostics& diagnostics) {
  for (Argument& argument : annotation.arguments) {
    if (keys.empty()) {
      diagnostics.error(argument.key_place,
                        std::format("[[{}]] takes no arguments", annotation.name));
      return;
    }
    const std::string written = argument.key;
    if (written.empty() && detail::is_run_key(keys.front())) {
      diagnostics
          .error(argument.value_place,
                 std::format("each argument of [[{}]] needs a key", annotation.name))
          .fix("for example", "timeout = 5s");
      return;
    }
    argument.key = written.empty() ? std::string(keys.front()) : detail::snake_case(written);
    if (!contains(keys, argument.key)) {
      diagnostics.error(argument.key_place,
                        std::format("[[{}]] has no key '{}'{}", annotation.name, written,
                                    detail::suggest_or_list(argument.key, keys)));
    } else if (detail::is_run_key(argument.key)) {
      check_run_option(argument, diagnostics);
    } else if (argument.key != "durable") {
      check_name(argument, diagnostics);
    } else if (!std::holds_alternative<bool>(argument.value)) {
      diagnostics.error(argument.value_place,
                        "'durable' must be true or false, as it decides what code is generated");
    }
  }
}

void check_repeated_keys(const Annotation& annotation, Diagnostics& diagnostics) {
  std::set<std::string_view> keys;
  for (const Argument& argument : annotation.arguments) {
    if (!argument.key.empty() && !keys.insert(argument.key).second) {
      diagnostics.error(argument.key_place, std::format("'{}' is given twice", argument.key));
    }
  }
}

// Their shared namespace must not count towards the likeness.
std::optional<std::string> misspelt_wrapper(std::string_view name,
                                            std::span<const std::string> wrappers) {
  if (contains(wrappers, name)) return std::nullopt;
  const std::size_t start = name.rfind(':') + 1;
  for (const std::string& wrapper : wrappers) {
    if (start == 0 || !wrapper.starts_with(name.substr(0, start))) continue;
    const std::string_view bare[] = {std::string_view(wrapper).substr(start)};
    if (detail::closest(name.substr(start), bare)) return wrapper;
  }
  return std::nullopt;
}

// What the annotation can be on, if that is not `target`.
std::string_view wanted_target(const Annotation& annotation, Target target) {
  if (annotation.name == "async" || annotation.wraps)
    return target == Target::field ? "a method or a class" : "";
  if (!annotation.is_built_in()) return {};
  if (annotation.name == "component" || annotation.name == "serial") {
    return target == Target::class_ ? "" : "a class";
  }
  return target == Target::method ? "" : "a method";
}

}  // namespace

void check_arguments(Annotations& annotations, Target target, std::span<const std::string> wrappers,
                     TimePoint now, Diagnostics& diagnostics) {
  std::set<std::string> seen;
  Annotations kept;
  for (Annotation& annotation : annotations) {
    if (annotation.is_incomplete) continue;
    const std::string& name = annotation.name;
    annotation.wraps = contains(wrappers, name);
    if (const auto meant = misspelt_wrapper(name, wrappers)) {
      diagnostics.error(
          annotation.place,
          std::format("[[{}]] would not wrap the call; did you mean '{}'?", name, *meant));
    }
    if (const std::string_view wanted = wanted_target(annotation, target); !wanted.empty()) {
      diagnostics.error(annotation.place, std::format("[[{}]] can only be on {}", name, wanted));
      continue;
    }
    if (name == "scheduled") {
      check_scheduled(annotation, now, diagnostics);
    } else {
      if (annotation.is_built_in()) {
        std::vector<std::string_view> keys;
        if (name == "async") keys = {"executor", "durable", "timeout", "retries", "backoff"};
        if (name == "on_start") keys = {"timeout", "retries", "backoff"};
        // A stop drops retries.
        if (name == "on_stop") keys = {"timeout"};
        if (name == "component") keys = {"name"};
        check_keys(annotation, keys, diagnostics);
        if (!seen.insert(name).second) {
          diagnostics.error(annotation.place, std::format("[[{}]] is given twice; keep one", name));
        }
      }
      check_repeated_keys(annotation, diagnostics);
    }
    kept.push_back(std::move(annotation));
  }
  annotations = std::move(kept);
}

}  // namespace mainspring::codegen
