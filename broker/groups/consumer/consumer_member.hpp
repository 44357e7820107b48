#pragma once

#include <functional>
#include <optional>

#include "base/time.hpp"
#include "broker/groups/consumer/assignors.hpp"
#include "broker/groups/consumer/subscription.hpp"
#include "kafka/wire/consumer_group_state.hpp"

namespace ferry::broker {

// With each partition, the member's epoch when it got it.
using held_partitions = std::map<partition_id, std::int32_t>;

// A static member has this epoch between its leaving and its return.
inline constexpr std::int32_t away_epoch = -2;

// Where a member stands on its way to its target. A partition changes hands only after its owner has said
// that it let go, so no two members ever read it at once.
struct member_progress {
    // The values are those in __consumer_offsets.
    enum class state : std::int8_t { stable, revoking, awaiting_release };

    std::int32_t epoch = 0;
    std::int32_t previous_epoch = 0;
    state now = state::stable;
    held_partitions assigned;
    held_partitions revoking;

    // One step toward `target`. `owned` is what the member says it has, if it said.
    void reconcile(std::int32_t target_epoch, const partition_set& target,
                   const std::optional<partition_set>& owned,
                   const std::function<bool(const partition_id&)>& is_free);

    // A member that missed the answer with its new epoch may go on, if it has nothing that is not its own.
    [[nodiscard]] bool accepts_epoch(std::int32_t claimed, const std::optional<partition_set>& owned) const;
    // KIP-1251: an older epoch may commit for a partition that the member has had ever since.
    [[nodiscard]] bool has_held_since(const partition_id& partition, std::int32_t claimed) const;

    [[nodiscard]] kafka::wire::consumer_group_state::current stored() const;
    static member_progress from(const kafka::wire::consumer_group_state::current& stored);

    friend bool operator==(const member_progress&, const member_progress&) = default;
};

struct consumer_member {
    kafka::wire::consumer_group_state::member profile;
    topic_filter sees;  // Not stored: after a load it comes with the next heartbeat.
    partition_set target;
    member_progress progress;
    instant session_ends;
    instant revocation_due;
    // For a member with the classic protocol that has been told to join or to sync.
    std::optional<instant> classic_call_due;

    [[nodiscard]] bool is_classic() const { return profile.classic_member_metadata.has_value(); }
};

partition_set partitions_of(const held_partitions& held);

// To and from the protocol's lists of {topic_id, partitions}.
template <class Topic>
std::vector<Topic> by_topic(const partition_set& partitions) {
    std::vector<Topic> topics;
    for (const partition_id& partition : partitions) {
        if (topics.empty() || topics.back().topic_id != partition.topic) {
            topics.push_back({.topic_id = partition.topic});
        }
        topics.back().partitions.push_back(partition.index);
    }
    return topics;
}

template <class Topic>
partition_set partitions_of(const std::vector<Topic>& topics) {
    partition_set partitions;
    for (const Topic& topic : topics) {
        for (const std::int32_t index : topic.partitions) {
            partitions.insert({topic.topic_id, index});
        }
    }
    return partitions;
}

}  // namespace ferry::broker
