#pragma once

#include <cstdint>
#include <string_view>

namespace ferry::broker {

// The partition of a coordinator's topic that holds a group or a transactional id. It is the one that Kafka
// picks, which operators' scripts compute for themselves.
std::int32_t partition_for_key(std::string_view key, std::size_t partition_count);

}  // namespace ferry::broker
