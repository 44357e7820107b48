#pragma once

#include "base/error.hpp"
#include "checkpoint/failover/events.hpp"

namespace ferry::checkpoint {

// As a FailoverEvent of events.proto.
std::string encode_event(const failover_event& event);
result<failover_event> decode_event(const std::string& bytes);

}  // namespace ferry::checkpoint
