#pragma once

#include "admin/http.hpp"
#include "admin/metrics.hpp"
#include "admin/target.hpp"
#include "admin/throttled.hpp"

namespace mainspring::detail::admin {

/// What the routes read and control. Safe from any thread.
struct Subject {
  App& app;
  std::shared_ptr<Recorder> recorder;
  Metrics metrics;
  Throttled<JobSnapshot> snapshot{};
  Throttled<Health> health{};
};

/// Each has threads of its own, so that one which waits for a database holds up no other.
enum class Lane { probes, reads, controls, store };

/// One request, as a route sees it.
struct Call {
  Target target;
  std::string body;
};

struct Endpoint {
  std::string_view method;
  /// A "*" stands for an id.
  std::string_view path;
  Lane lane;
  Response (*serve)(Subject&, const Call&);
};

/// Throws HttpError if there is none.
const Endpoint& find_endpoint(std::string_view method, const Target& target);

/// Gives whatever the endpoint throws as an error response.
Response serve(const Endpoint& endpoint, Subject& subject, const Call& call);

}  // namespace mainspring::detail::admin
