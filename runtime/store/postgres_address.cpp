#include "store/postgres_address.hpp"

#include "app/host.hpp"
#include "store/database.hpp"

#include <algorithm>

namespace mainspring::detail::store {
namespace {

// As it comes from a file of secrets, or from a keyboard.
std::string tidy(std::string_view url) {
  std::string text(trim(without_byte_order_mark(url)));
  std::transform(text.begin(), std::ranges::find_if_not(text, is_letter), text.begin(), to_lower);
  return text;
}

// libpq would take the rest of such a password for the host or the database, and print it.
bool has_unescaped_password(std::string_view url) {
  if (!url.starts_with("postgres://") && !url.starts_with("postgresql://")) return false;
  url.remove_prefix(url.find("//") + 2);
  const std::size_t login_end = url.find_first_of("@/");
  if (login_end == std::string_view::npos) return false;
  url.remove_prefix(login_end + 1);
  return url.substr(0, url.find('?')).contains('@');
}

// libpq and the server quote the other settings in their errors.
void refuse_stray_password(const std::string& key, std::string value) {
  if (key.ends_with("password")) return;
  std::ranges::transform(value, value.begin(), to_lower);
  if (value.contains("password=") || value.contains("pwd=")) {
    throw Error(postgres_message("the URL has a password inside its " + key +
                                 "; put spaces between key=value pairs, and '?' and then '&' "
                                 "before a URL's parameters"));
  }
  // What is left of "user:password@host" when a '#' in the password has begun a comment.
  if (key == "port" && value.find_first_not_of("0123456789, ") != std::string::npos) {
    throw Error(postgres_message("the URL's port is not a number; is the URL cut short?"));
  }
}

}  // namespace

std::string postgres_message(std::string_view text) {
  std::string line = "PostgreSQL store: ";
  for (const char letter : text) {
    const bool is_blank = spaces.contains(letter);
    if (!is_blank || line.back() != ' ') line += is_blank ? ' ' : letter;
  }
  if (line.back() == ' ') line.pop_back();
  return line;
}

PostgresAddress parse_postgres_url(std::string_view url) {
  const std::string text = tidy(url);
  if (text.empty()) throw Error(postgres_message("the URL is empty"));
  if (has_unescaped_password(text)) {
    throw Error(
        postgres_message("the URL has an '@' after its login; in a user name or password, "
                         "write '@' as %40 and '/' as %2F"));
  }
  // libpq's own message would quote the text.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(text.c_str(), nullptr), PQconninfoFree);
  if (!parsed) {
    throw Error(postgres_message(
        "cannot read the URL, which is not shown because it may hold a password; write "
        "postgresql://user:password@host:port/database with '%' as %25, or libpq's key=value "
        "pairs"));
  }
  PostgresAddress settings;
  for (const PQconninfoOption* option = parsed.get(); option->keyword; ++option) {
    if (!option->val) continue;
    refuse_stray_password(option->keyword, option->val);
    settings[option->keyword] = option->val;
  }
  return settings;
}

PostgresHandle log_in(PostgresAddress settings, const std::string& label, Duration timeout) {
  settings["application_name"] = label;
  settings.try_emplace("connect_timeout",
                       std::to_string(std::chrono::ceil<std::chrono::seconds>(timeout).count()));
  std::vector<const char*> keys, values;
  for (const auto& [key, value] : settings) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  keys.push_back(nullptr);
  values.push_back(nullptr);

  // Twice, because the server may have come up between the failure and the ping.
  for (bool is_up = false;; is_up = true) {
    PostgresHandle handle(PQconnectdbParams(keys.data(), values.data(), 0), PQfinish);
    if (PQstatus(handle.get()) == CONNECTION_OK) return handle;
    const std::string message = postgres_message(PQerrorMessage(handle.get()));
    if (is_up) throw Error(message, ErrorCode::store_away);
    const PGPing ping = PQpingParams(keys.data(), values.data(), 0);
    if (ping == PQPING_REJECT || ping == PQPING_NO_RESPONSE) throw Unreachable(message);
  }
}

}  // namespace mainspring::detail::store
