#include "replicator/config/transform_settings.hpp"

#include <array>
#include <utility>

namespace ferry::replicator {

std::string_view name_of(transform_kind kind) {
    constexpr std::array<std::string_view, 8> names{"filter", "add_headers", "drop_headers",  "mask",
                                                    "hash",   "drop_fields", "rename_fields", "codec"};
    return names.at(std::to_underlying(kind));
}

std::string_view name_of(record_part part) {
    return part == record_part::key ? "key" : "value";
}

}  // namespace ferry::replicator
