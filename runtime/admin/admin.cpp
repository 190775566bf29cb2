#include <mainspring/admin.hpp>

#include "admin/api.hpp"
#include "admin/assets.hpp"
#include "admin/guard.hpp"
#include "admin/options.hpp"
#include "admin/server.hpp"

#include <algorithm>

namespace mainspring {
namespace detail::admin {
namespace {

// The page may load and call only this server, cannot be framed, and cannot turn text into markup.
constexpr std::string_view page_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

std::optional<Response> page_file(const Request& request, const Target& target) {
  if (request.method != "GET" || target.segments.size() != 1) return std::nullopt;
  const std::string_view name = target.segments[0];
  const auto asset = std::ranges::find(assets(), name.empty() ? "index.html" : name, &Asset::name);
  if (asset == assets().end()) return std::nullopt;
  return Response{Status::ok,
                  asset->content_type,
                  std::string(asset->content),
                  {{"Content-Security-Policy", page_policy}, {"Referrer-Policy", "same-origin"}}};
}

PoolOptions lane(std::string name, std::size_t threads, std::size_t queue) {
  return {.core_size = 0,
          .max_size = threads,
          .queue_capacity = queue,
          .thread_name_prefix = std::move(name),
          .rejection_policy = Rejection::abort};
}

/// Takes requests from the server, checks who sent them, and hands them to their lanes.
class Service {
 public:
  Service(App& app, const AdminOptions& options)
      : options_(options),
        server_(Server::listen(options)),
        subject_{app, std::make_shared<Recorder>([&app](std::string_view name) {
                   return app.find_job(name).has_value();
                 }),
                 Metrics(options.max_job_metrics)},
        // Lanes that can wait for a database have short queues, and leave connections for the rest.
        lanes_{ThreadPool(lane("admin-probe-", 1, options.max_connections)),
               ThreadPool(lane("admin-read-", 2, options.max_connections)),
               ThreadPool(lane("admin-ctl-", 4, options.max_connections / 4)),
               ThreadPool(lane("admin-store-", 2, options.max_connections / 8))} {
    app.on_job_event([recorder = subject_.recorder](const JobEvent& e) { recorder->record(e); });
    server_->start([this](Request request, const Server::Reply& reply) {
      try {
        dispatch(std::move(request), reply);
      } catch (const HttpError& error) {
        reply(error.response());
      } catch (const CallError&) {
        reply(error_response(Status::service_unavailable, "too many such requests are waiting"));
      }
    });
  }

  Service(const Service&) = delete;
  ~Service() {
    server_->stop();
    for (ThreadPool& pool : lanes_) pool.stop(Queued::refuse);
  }

  [[nodiscard]] const Server& server() const noexcept { return *server_; }

 private:
  struct Work {
    const Endpoint& endpoint;
    Subject& subject;
    Call call;
    Server::Reply reply;
    std::chrono::steady_clock::time_point deadline;

    // A change whose sender has been told of a timeout must not begin long after.
    void operator()() const {
      if (std::chrono::steady_clock::now() < deadline) reply(serve(endpoint, subject, call));
    }
    void refuse(Refusal) const noexcept {}
  };

  void dispatch(Request request, const Server::Reply& reply) {
    require_same_site(request, options_.hosts);
    Target target(request.target);
    if (auto file = page_file(request, target)) return reply(*std::move(file));
    if (target.segments.size() != 1 || target.segments[0] != "health") {
      require_token(request, options_.token);
    }
    const Endpoint& endpoint = find_endpoint(request.method, target);
    lanes_[static_cast<std::size_t>(endpoint.lane)].execute(
        Work{endpoint,
             subject_,
             {std::move(target), std::move(request.body)},
             reply,
             std::chrono::steady_clock::now() + options_.request_timeout});
  }

  const AdminOptions options_;
  const std::unique_ptr<Server> server_;
  Subject subject_;
  /// By Lane.
  std::array<ThreadPool, 4> lanes_;
};

class AdminProcessor final : public Admin {
 public:
  explicit AdminProcessor(AdminOptions options) : options_(std::move(options)) {}

  void attach(App& app) override {
    if (!url_.empty())
      throw Error("this admin is in use already; make one for each App", ErrorCode::wrong_state);
    AdminOptions options = read_options(options_, app.config());
    if (!options.enabled) return;
    const bool makes_token = options.token.empty();
    if (makes_token) options.token = make_token();
    service_ = std::make_unique<Service>(app, options);
    port_ = service_->server().port();
    url_ = service_->server().url();
    token_ = std::move(options.token);
    // A browser sends no fragment to the server, and the page takes it out of the address bar.
    app.log(LogLevel::info,
            "the dashboard is at " + url_ + (makes_token ? "/#token=" + token_ : ""));
  }

  void stop() noexcept override { service_.reset(); }

  [[nodiscard]] std::uint16_t port() const noexcept override { return port_; }
  [[nodiscard]] const std::string& url() const noexcept override { return url_; }
  [[nodiscard]] const std::string& token() const noexcept override { return token_; }

 private:
  const AdminOptions options_;
  std::uint16_t port_ = 0;
  std::string url_, token_;
  std::unique_ptr<Service> service_;
};

}  // namespace
}  // namespace detail::admin

std::shared_ptr<Admin> admin(AdminOptions options) {
  return std::make_shared<detail::admin::AdminProcessor>(std::move(options));
}

}  // namespace mainspring
