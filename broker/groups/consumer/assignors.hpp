#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "kafka/wire/uuid.hpp"

// The two ways in which the broker shares out partitions for a KIP-848 group.
namespace ferry::broker {

struct partition_id {
    kafka::uuid topic;
    std::int32_t index = 0;

    friend auto operator<=>(const partition_id&, const partition_id&) = default;
};

using partition_set = std::set<partition_id>;
using partition_counts = std::map<kafka::uuid, std::int32_t>;

struct assignee {
    std::set<kafka::uuid> topics;
    partition_set previous;
};

inline constexpr std::string_view uniform_assignor = "uniform";
inline constexpr std::string_view range_assignor = "range";

// Both give each partition to exactly one subscriber, and answer in the order of `members`.

// As even as the subscriptions allow, moving few partitions.
std::vector<partition_set> assign_uniformly(std::span<const assignee> members,
                                            const partition_counts& topics);

// Consecutive ranges of each topic, so that topics of one size can be joined partition by partition.
std::vector<partition_set> assign_ranges(std::span<const assignee> members, const partition_counts& topics);

}  // namespace ferry::broker
