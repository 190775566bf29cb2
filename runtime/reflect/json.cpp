#include <mainspring/detail/json.hpp>

#include <boost/algorithm/hex.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <format>

namespace mainspring::reflect::detail {
namespace {

namespace json = boost::json;

constexpr std::size_t longest_excerpt = 60;

const json::value& node(const void* value) { return *static_cast<const json::value*>(value); }

// Databases refuse NUL even when it is escaped. Parsing is how Boost.JSON checks UTF-8.
bool is_text(std::string_view value, const std::string& quoted) {
  if (value.contains('\0')) return false;
  if (std::all_of(value.begin(), value.end(), [](char c) { return (c & 0x80) == 0; })) return true;
  boost::system::error_code error;
  json::parse(quoted, error);
  return !error;
}

std::string excerpt(const json::value& value) {
  if (value.is_structured()) return value.is_array() ? "an array" : "an object";
  const std::string text = json::serialize(value);
  return text.size() <= longest_excerpt ? text : "a long string";
}

}  // namespace

void JsonWriter::append(std::string_view value) {
  const bool is_first = text_.empty() || text_.back() == '[' || text_.back() == '{';
  if (!is_first && text_.back() != ':') text_ += ',';
  text_ += value;
}

void JsonWriter::open(char bracket) {
  if (++depth_ > max_json_depth) {
    throw Error(std::format("a durable call's arguments may nest {} deep at most", max_json_depth));
  }
  append({&bracket, 1});
}

void JsonWriter::close(char bracket) {
  --depth_;
  text_ += bracket;
}

void JsonWriter::null() { append("null"); }
void JsonWriter::boolean(bool value) { append(value ? "true" : "false"); }
void JsonWriter::integer(std::int64_t value) { append(std::to_string(value)); }
void JsonWriter::integer(std::uint64_t value) { append(std::to_string(value)); }

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  text_ += ':';
  return *this;
}

void JsonWriter::string(std::string_view value) {
  if (const std::string quoted = json::serialize(json::string_view(value));
      is_text(value, quoted)) {
    return append(quoted);
  }
  begin_object();
  key("bytes").string(boost::algorithm::hex_lower(std::string(value)));
  end_object();
}

JsonDocument::JsonDocument(std::string_view text) {
  json::parse_options options;
  options.max_depth = max_json_depth;
  boost::system::error_code error;
  value_ = std::make_shared<json::value>(json::parse(text, error, {}, options));
  if (error) throw DecodeError("the stored arguments are not JSON: " + error.message());
}

std::string JsonReader::path() const {
  if (parent_ == nullptr) return "the stored argument list";
  if (parent_->parent_ == nullptr) return std::format("stored argument {}", index_ + 1);
  const char* lead = parent_->parent_->parent_ == nullptr ? " at " : "";
  return name_.empty() ? std::format("{}{}[{}]", parent_->path(), lead, index_)
                       : std::format("{}{}.{}", parent_->path(), lead, name_);
}

void JsonReader::fail(std::string_view problem) const {
  throw DecodeError(std::format("{} {}", path(), problem));
}

void JsonReader::fail_to_be(std::string_view wanted) const {
  fail(std::format("is {}, but must be {}", excerpt(node(value_)), wanted));
}

bool JsonReader::is_null() const noexcept { return node(value_).is_null(); }
bool JsonReader::is_string() const noexcept { return node(value_).is_string(); }

bool JsonReader::boolean() const {
  if (!node(value_).is_bool()) fail_to_be("true or false");
  return node(value_).get_bool();
}

std::int64_t JsonReader::integer(std::int64_t least, std::int64_t most) const {
  const std::int64_t* number = node(value_).if_int64();
  if (number != nullptr && *number >= least && *number <= most) return *number;
  fail_to_be(std::format("an integer from {} to {}", least, most));
}

std::uint64_t JsonReader::integer(std::uint64_t least, std::uint64_t most) const {
  const json::value& value = node(value_);
  if (value.is_uint64() || (value.is_int64() && value.get_int64() >= 0)) {
    const auto number = value.to_number<std::uint64_t>();
    if (number >= least && number <= most) return number;
  }
  fail_to_be(std::format("an integer from {} to {}", least, most));
}

std::string JsonReader::string() const {
  const json::value& value = node(value_);
  if (value.is_string()) return std::string(value.get_string());
  const json::object* object = value.if_object();
  const json::value* bytes = object != nullptr ? object->if_contains("bytes") : nullptr;
  if (bytes == nullptr || object->size() != 1 || !bytes->is_string()) fail_to_be("a string");

  try {
    return boost::algorithm::unhex(std::string(bytes->get_string()));
  } catch (const boost::algorithm::hex_decode_error&) {
    fail("has bytes that are not pairs of hexadecimal digits");
  }
}

std::string JsonReader::number_text() const {
  const json::value& value = node(value_);
  if (value.is_int64() || value.is_uint64()) return json::serialize(value);
  if (!value.is_string()) fail_to_be("a number in a string");
  return string();
}

std::size_t JsonReader::size() const {
  if (!node(value_).is_array()) fail_to_be("an array");
  return node(value_).get_array().size();
}

void JsonReader::require_size(std::size_t wanted) const {
  if (size() != wanted) fail(std::format("has {} values, but must have {}", size(), wanted));
}

JsonReader JsonReader::element(std::size_t index) const {
  if (index >= size()) fail("is too short");
  return {&node(value_).get_array()[index], this, {}, index};
}

void JsonReader::require_fields(std::span<const std::string_view> names) const {
  if (!node(value_).is_object()) fail_to_be("an object");
  for (const auto& entry : node(value_).get_object()) {
    const std::string_view key = entry.key();
    if (!std::ranges::contains(names, key)) {
      fail(std::format("has the unknown field '{}'", key));
    }
  }
}

bool JsonReader::has_field(std::string_view name) const {
  return node(value_).is_object() && node(value_).get_object().contains(name);
}

JsonReader JsonReader::field(std::string_view name) const {
  if (!node(value_).is_object()) fail_to_be("an object");
  const json::value* value = node(value_).get_object().if_contains(name);
  if (value == nullptr) fail(std::format("lacks the field '{}'", name));
  return {value, this, name, 0};
}

}  // namespace mainspring::reflect::detail
