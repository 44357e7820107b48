#pragma once

#include "broker/groups/group_step.hpp"
#include "broker/server/request_context.hpp"

namespace ferry::broker {

// The host has the slash with which Java prints an address, since Kafka's tools show it as it comes.
inline client_identity client_of(const request_context& context) {
    return {context.client_id(), '/' + context.peer().host, context.sender().topic_visibility()};
}

// Offsets may be kept under an empty group id, but members cannot.
inline outcome<> check_group_id(const std::string& id) {
    return id.empty() ? refuse(error_code::invalid_group_id) : outcome<>{};
}

inline std::optional<std::string> message_of(const refusal& cause) {
    return cause.message.empty() ? std::nullopt : std::optional{cause.message};
}

}  // namespace ferry::broker
