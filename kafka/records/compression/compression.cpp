#include "kafka/records/compression/compression.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace ferry::kafka {
namespace {

constexpr std::array<std::string_view, 5> compression_names{"none", "gzip", "snappy", "lz4", "zstd"};

}  // namespace

std::string_view name_of(compression kind) {
    const std::size_t index = std::to_underlying(kind);
    return index < compression_names.size() ? compression_names[index] : "unknown";
}

std::optional<compression> compression_named(std::string_view name) {
    const auto* found = std::ranges::find(compression_names, name);
    if (found == compression_names.end()) {
        return std::nullopt;
    }
    return static_cast<compression>(found - compression_names.begin());
}

}  // namespace ferry::kafka
