#pragma once

#include "broker/groups/group_step.hpp"
#include "broker/server/request_context.hpp"

namespace ferry::broker {

// Read, delete, describe, describe configs and alter configs: without an authorizer, all that a group has.
inline constexpr std::int32_t all_group_operations = 1 << 3 | 1 << 6 | 1 << 8 | 1 << 10 | 1 << 11;

// The host has the slash with which Java prints an address, since Kafka's tools show it as it comes.
inline client_identity client_of(const request_context& context) {
    return {context.client_id(), '/' + context.peer().host};
}

// Offsets may be kept under an empty group id, but members cannot.
inline outcome<> check_group_id(const std::string& id) {
    return id.empty() ? refuse(error_code::invalid_group_id) : outcome<>{};
}

inline std::optional<std::string> message_of(const refusal& cause) {
    return cause.message.empty() ? std::nullopt : std::optional{cause.message};
}

}  // namespace ferry::broker
