#include "cli/command.hpp"

#include <mainspring/error.hpp>
#include <mainspring/time.hpp>
#include "admin/url.hpp"
#include "config/setting.hpp"
#include "model/diagnostics.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <array>
#include <cstdlib>
#include <format>
#include <map>
#include <print>
#include <unordered_set>

namespace mainspring::codegen {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace json = boost::json;
using asio::ip::tcp;
using detail::take_until;

constexpr std::chrono::seconds timeout(30);
constexpr std::uint64_t max_answer_bytes = 64 << 20;
constexpr std::size_t page_size = 1000;
constexpr auto verbs =
    std::to_array<std::string_view>({"list", "pause", "resume", "run", "reschedule"});

struct JobsOptions {
  std::string verb, job, url, token;
  /// By the API's names. What is not given is empty.
  std::map<std::string, std::string> filters, schedule;
  bool dry_run = false;
  bool json = false;
};

/// A service's text, with control characters spelled out so that it cannot steer the terminal.
std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    const bool is_c1 = byte == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (is_c1) byte = static_cast<unsigned char>(text[++i]);
    result += is_c1 || byte < ' ' || byte == 0x7F ? std::format("\\x{:02X}", byte)
                                                  : std::string(1, text[i]);
  }
  return result;
}

std::string text_of(const json::value& value) { return printable(value.as_string()); }

/// "http://host:port/prefix", of which only the host is needed.
struct Address {
  explicit Address(std::string_view url) {
    std::string_view rest = detail::trim(url);
    rest = take_until(rest, '#');
    if (const std::size_t end = rest.find("://"); end != std::string::npos) {
      if (!detail::same_word(rest.substr(0, end), "http")) {
        throw Error("--url must start with http://; reach a remote service through a tunnel");
      }
      rest.remove_prefix(end + 3);
    }
    std::string_view place = take_until(rest, '/');
    authority = place;
    host = detail::take(place, '[') ? take_until(place, ']') : take_until(place, ':');
    detail::take(place, ':');
    port = place.empty() ? "80" : place;
    prefix = "/" + std::string(rest) + (rest.empty() || rest.ends_with('/') ? "" : "/");
    if (host.empty() || !std::ranges::all_of(port, detail::is_digit) ||
        detail::to_number(port, 65536) == 65536) {
      throw Error("--url must be like http://127.0.0.1:8080");
    }
  }

  std::string authority, host, port, prefix;
};

class Client {
 public:
  explicit Client(const JobsOptions& options)
      : address_(options.url), token_(detail::trim(options.token)) {
    if (token_.empty()) throw Error("give the service's token in MAINSPRING_TOKEN or with --token");
    if (printable(token_) != token_) throw Error("the token holds a control character");
  }

  /// Throws Error with the service's reason if it refuses.
  json::object ask(http::verb method, const std::string& path, const json::object& body = {}) {
    http::request<http::string_body> request(method, address_.prefix + "api/" + path, 11);
    request.set(http::field::host, address_.authority);
    request.set(http::field::authorization, "Bearer " + token_);
    request.keep_alive(false);
    if (method == http::verb::post) {
      request.set(http::field::content_type, "application/json");
      request.body() = json::serialize(body);
    }
    request.prepare_payload();

    const auto response = exchange(request);
    boost::system::error_code ignored;
    json::value answer = json::parse(response.body(), ignored);
    if (answer.is_object() && response.result() == http::status::ok) {
      return std::move(answer.get_object());
    }
    if (!answer.is_object() || !answer.get_object().contains("error")) {
      throw Error(std::format("{} is not a Mainspring admin server (it answers HTTP {})",
                              address_.authority, response.result_int()));
    }
    throw Error(explain(answer.get_object(), body));
  }

 private:
  http::response<http::string_body> exchange(const http::request<http::string_body>& request) {
    asio::io_context loop(1);
    tcp::socket socket(loop);
    boost::beast::flat_buffer buffer;
    http::response_parser<http::string_body> parser;
    parser.body_limit(max_answer_bytes);

    boost::system::error_code error;
    const auto endpoints = tcp::resolver(loop).resolve(address_.host, address_.port, error);
    // Only asynchronous steps can be given a time limit.
    const auto note = [&error](boost::system::error_code result, const auto&) { error = result; };
    const auto step = [&](const auto& begin) {
      if (error) return;
      error = asio::error::timed_out;
      begin();
      loop.restart();
      loop.run_for(timeout);
    };
    step([&] { asio::async_connect(socket, endpoints, note); });
    step([&] { http::async_write(socket, request, note); });
    step([&] { http::async_read(socket, buffer, parser, note); });
    if (!error) return parser.release();
    throw Error(std::format("no answer from {}: {}", address_.authority, error.message()));
  }

  static std::string explain(const json::object& refusal, const json::object& sent) {
    auto lines = std::views::split(refusal.at("error").as_string(), '\n');
    std::string message =
        join_with(lines, "\n", [](auto line) { return printable(std::string_view(line)); });
    if (!refusal.contains("offset")) return message;
    const std::string_view text = sent.at(refusal.at("field").as_string()).as_string();
    message += "\n" + underline(text, refusal.at("offset").to_number<std::size_t>(),
                                refusal.at("length").to_number<std::size_t>(), "  ", "  ");
    return std::string(detail::trim(message));
  }

  const Address address_;
  const std::string token_;
};

std::string instant_of(const json::value& value) {
  if (value.is_null()) return "-";
  return format_instant(std::chrono::floor<std::chrono::seconds>(parse_instant(value.as_string())));
}

void print_table(const json::array& jobs) {
  using Row = std::array<std::string, 5>;
  std::vector<Row> rows{{"JOB", "CONDITION", "NEXT RUN", "LAST RUN", "SCHEDULE"}};
  for (const json::value& job : jobs) {
    const json::value& last = job.at("last_run");
    rows.push_back(
        {text_of(job.at("name")), text_of(job.at("condition")), instant_of(job.at("next_run")),
         last.is_null() ? "-" : instant_of(last.at("started")) + " " + text_of(last.at("result")),
         text_of(job.at("schedule").at("words"))});
  }
  // One long name must not push every row off the screen.
  constexpr std::size_t widest = 60;
  std::array<std::size_t, 4> widths{};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(row[i].size(), widest));
    }
  }
  for (std::size_t n = 0; n < rows.size(); ++n) {
    for (std::size_t i = 0; i < widths.size(); ++i) std::print("{:{}}  ", rows[n][i], widths[i]);
    std::println("{}", rows[n].back());
    if (n != 0 && rows[n][1] == "failing" && jobs[n - 1].at("last_error").is_string()) {
      std::println("    {}", text_of(jobs[n - 1].at("last_error")));
    }
  }
}

void list(Client& client, const JobsOptions& options) {
  std::string path = std::format("jobs?limit={}", page_size);
  for (const auto& [key, value] : options.filters) {
    path += std::format("&{}={}", key, detail::admin::percent_encode(value));
  }
  json::array jobs;
  // A job whose condition changes meanwhile can come up on two pages.
  std::unordered_set<std::string> seen;
  for (std::size_t offset = 0, total = 1; offset < total; offset += page_size) {
    json::object page = client.ask(http::verb::get, std::format("{}&offset={}", path, offset));
    total = page.at("total").to_number<std::size_t>();
    for (json::value& job : page.at("jobs").as_array()) {
      if (seen.insert(text_of(job.at("id"))).second) jobs.push_back(std::move(job));
    }
  }
  if (!options.json) return print_table(jobs);
  std::println("{}", json::serialize(json::object{{"total", jobs.size()}, {"jobs", jobs}}));
}

void control(Client& client, const JobsOptions& options) {
  json::object body;
  for (const auto& [key, value] : options.schedule) {
    if (!value.empty()) body[key] = value;
  }
  const std::string path = std::format("jobs/{}/{}", detail::admin::job_id(options.job),
                                       options.dry_run ? "preview" : options.verb);
  const json::object answer = client.ask(http::verb::post, path, body);
  if (options.json) return std::println("{}", json::serialize(answer));

  const std::string words = text_of(answer.at("schedule").at("words"));
  if (options.dry_run) {
    std::println("{}", words);
    for (const json::value& slot : answer.at("next").as_array()) {
      std::println("  {}", instant_of(slot));
    }
    return;
  }
  const json::value& next = answer.at("next_run");
  std::println("{}: {}{}", text_of(answer.at("name")),
               options.verb == "run"      ? "asked to run"
               : options.verb == "pause"  ? "paused"
               : options.verb == "resume" ? "resumed"
                                          : words,
               next.is_null() ? "" : "; next slot at " + instant_of(next));
}

void refuse_unless(bool applies, bool is_given, std::string option, const JobsOptions& options) {
  if (applies || !is_given) return;
  std::ranges::replace(option, '_', '-');
  throw Error(std::format("--{} does not apply to 'jobs {}'", option, options.verb));
}

void check(const JobsOptions& options) {
  const std::string& verb = options.verb;
  if (!std::ranges::contains(verbs, verb)) {
    throw Error("unknown action " + detail::quote(verb) + detail::suggest_or_list(verb, verbs));
  }
  if (verb == "list" && !options.job.empty()) throw Error("to list some jobs, use --search TEXT");
  if (verb != "list" && options.job.empty()) throw Error("name the job to " + verb);
  for (const auto& [key, value] : options.filters) {
    refuse_unless(verb == "list", !value.empty(), key, options);
  }
  for (const auto& [key, value] : options.schedule) {
    refuse_unless(verb == "reschedule", !value.empty(), key, options);
  }
  refuse_unless(verb == "reschedule", options.dry_run, "dry-run", options);
}

int run_jobs(const JobsOptions& options) try {
  check(options);
  Client client(options);
  options.verb == "list" ? list(client, options) : control(client, options);
  return 0;
} catch (const Error&) {
  throw;
} catch (const std::exception&) {  // A member of the JSON is missing, or of another type.
  throw Error("the answer is not that of a Mainspring admin server");
}

std::string from_environment(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

}  // namespace

Command jobs_command() {
  const auto state = std::make_shared<JobsOptions>();
  state->url = from_environment("MAINSPRING_URL", "http://127.0.0.1:8080");
  state->token = from_environment("MAINSPRING_TOKEN", "");
  auto& filters = state->filters;
  auto& schedule = state->schedule;
  return {
      "jobs",
      "List or control the jobs of a running service, through its admin API",
      {{"ACTION", "", "list, pause, resume, run or reschedule", &state->verb, true},
       {"JOB", "", "The job's name", &state->job},
       {"--url", "URL", "By default $MAINSPRING_URL, or http://127.0.0.1:8080", &state->url},
       {"--token", "TOKEN", "By default $MAINSPRING_TOKEN, which ps does not show", &state->token},
       {"--search", "TEXT", "list: part of the name", &filters["search"]},
       {"--condition", "LIST", "list: such as stuck,overdue,failing", &filters["condition"]},
       {"--cron", "EXPRESSION", "reschedule: in quotes", &schedule["cron"]},
       {"--zone", "ZONE", "reschedule: by default the job's", &schedule["zone"]},
       {"--dialect", "DIALECT", "reschedule: crontab, spring or quartz", &schedule["dialect"]},
       {"--fixed-rate", "DURATION", "reschedule: such as 5min", &schedule["fixed_rate"]},
       {"--fixed-delay", "DURATION", "reschedule: such as 30s", &schedule["fixed_delay"]},
       {"--initial-delay", "DURATION", "reschedule: alone, run once", &schedule["initial_delay"]},
       {"--dry-run", "", "reschedule: only show the next runs", &state->dry_run},
       {"--json", "", "Print JSON", &state->json}},
      [state] { return run_jobs(*state); }};
}

}  // namespace mainspring::codegen
