#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/time.hpp"

// Numbers, spans, sizes and moments as people write them. An error does not repeat the text, which may
// have come from a secret.
namespace ferry {

result<std::int64_t> parse_integer(std::string_view text);

// A whole number and one of ms, s, m, h and d.
result<duration> parse_duration(std::string_view text);
// In the largest unit that is exact.
std::string duration_text(duration span);

// A whole number of bytes, or of KiB, MiB, GiB, TiB, KB, MB, GB or TB.
result<std::uint64_t> parse_size(std::string_view text);
std::string size_text(std::uint64_t bytes);

// RFC 3339 with its zone, or a date, which means midnight UTC.
result<wall_time> parse_time(std::string_view text);
std::string time_text(wall_time moment);

}  // namespace ferry
