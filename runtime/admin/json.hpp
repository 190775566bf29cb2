#pragma once

#include <mainspring/executor.hpp>
#include <mainspring/store.hpp>
#include "admin/http.hpp"
#include "admin/recorder.hpp"
#include "admin/trigger_form.hpp"

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

// The API's shapes. Instants are RFC 3339 in UTC, durations are seconds, and all text is UTF-8.
namespace mainspring::detail::admin {

namespace json = boost::json;

json::value to_json(std::string_view text);
json::value to_json(TimePoint time);
json::value to_json(Duration duration);
json::object to_json(const Trigger& trigger);
json::object to_json(const JobStatus& job);
json::object to_json(const PastRun& run);
json::object to_json(const PastError& error);
json::object to_json(const Health& health);
json::object to_json(const Health::Problem& problem);
json::object to_json(const std::pair<std::string, ExecutorStats>& executor);
json::object to_json(const Store::Node& node);
json::object to_json(const Store::PastRun& run);
json::object to_json(const Store::FailedCall& call);
json::object to_json(const FormError& error);

template <class T>
json::value to_json(const std::optional<T>& value) {
  return value ? json::value(to_json(*value)) : json::value();
}

template <class Values>
  requires std::is_class_v<typename Values::value_type>
json::array to_json(const Values& values) {
  json::array array;
  array.reserve(values.size());
  for (const auto& value : values) array.push_back(to_json(value));
  return array;
}

Response json_response(const json::object& body, Status status = Status::ok);

/// The members of a flat object, without those that are null. Throws FormError.
std::vector<Setting> read_fields(std::string_view body);

}  // namespace mainspring::detail::admin
