#include <mainspring/time.hpp>

#include "fuzz.hpp"

#include <cstring>

using namespace mainspring;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = as_text(data, size);
  if (const auto duration = try_parse(text, parse_duration)) {
    require(std::chrono::abs(*duration) <= max_duration, "a duration is within the limit");
    require(parse_duration(format_duration(*duration)) == *duration, "a duration reads back");
  }
  if (const auto instant = try_parse(text, parse_instant)) {
    require(parse_instant(format_instant(*instant)) == *instant, "an instant reads back");
  }
  if (Duration::rep count = 0; size >= sizeof count) {
    std::memcpy(&count, data, sizeof count);
    const Duration duration(count);
    const bool in_range = duration >= -max_duration && duration <= max_duration;
    const auto read = try_parse(format_duration(duration), parse_duration);
    require(in_range ? read == duration : !read, "just the durations within the limit read back");
  }
  return 0;
}
