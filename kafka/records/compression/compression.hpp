#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ferry::kafka {

// The values are those in a batch's attributes.
enum class compression : std::uint8_t { none, gzip, snappy, lz4, zstd };

// As in a producer's compression.type.
std::string_view name_of(compression kind);
std::optional<compression> compression_named(std::string_view name);

}  // namespace ferry::kafka
