#include "broker/groups/consumer/heartbeat_rules.hpp"

#include "broker/groups/consumer/consumer_member.hpp"
#include "broker/groups/consumer/subscription.hpp"

namespace ferry::broker {
namespace {

using heartbeat_request = kafka::wire::consumer_group_heartbeat::request;

// Null if there is none.
const char* heartbeat_flaw(const heartbeat_request& request, std::int16_t version) {
    // From version 1 on, the client makes up its own id (KIP-1082).
    if (request.member_id.empty() && (version >= 1 || request.member_epoch != joining_epoch)) {
        return "The member id is empty.";
    }
    if (request.group_id.empty() || request.instance_id == "" || request.rack_id == "") {
        return "The group id, the instance id or the rack id is empty.";
    }
    if (request.member_epoch < away_epoch || (request.member_epoch == away_epoch && !request.instance_id)) {
        return "The member epoch is not valid for this member.";
    }
    if (request.member_epoch != joining_epoch) {
        return nullptr;
    }
    if (request.rebalance_timeout_ms == -1) {
        return "A member that joins must give its rebalance timeout.";
    }
    if (!request.topic_partitions || !request.topic_partitions->empty()) {
        return "A member that joins must give an empty list of owned partitions.";
    }
    if (!request.subscribed_topic_names && !request.subscribed_topic_regex) {
        return "A member that joins must give topic names or a pattern.";
    }
    return nullptr;
}

}  // namespace

outcome<> check_heartbeat(const heartbeat_request& request, std::int16_t version) {
    if (const char* flaw = heartbeat_flaw(request, version)) {
        return refuse(error_code::invalid_request, "{}", flaw);
    }
    if (const auto& assignor = request.server_assignor;
        assignor && assignor != uniform_assignor && assignor != range_assignor) {
        return refuse(error_code::unsupported_assignor, "There is no assignor '{}'. Use {} or {}.", *assignor,
                      uniform_assignor, range_assignor);
    }
    return request.subscribed_topic_regex ? check_subscription_pattern(*request.subscribed_topic_regex)
                                          : outcome<>{};
}

}  // namespace ferry::broker
