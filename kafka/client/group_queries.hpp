#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kafka/client/leader_queries.hpp"

// Consumer groups, from outside them. Each call makes one attempt, and gives an outcome for every group.
namespace ferry::kafka {

// In one call. Where a broker takes one group a request, this many are in flight.
inline constexpr std::size_t groups_per_call_max = 500;

template <class T = void>
using by_group = std::map<std::string, result<T>>;

struct listed_group {
    bool has_members = false;
    bool is_streams =
        false;  // By its protocol (KIP-1071). Older Kafka Streams applications do not show here.
};

struct group_listing {
    std::map<std::string, listed_group> groups;
    std::optional<error> gap;  // Why some broker's groups are missing.
};

// Leaves out the groups that are not consumers', such as Connect's.
task<group_listing> list_consumer_groups(cluster& kafka);

struct committed_offset {
    std::int64_t offset = -1;
    std::string metadata;

    friend bool operator==(const committed_offset&, const committed_offset&) = default;
};

using group_offsets = by_partition<committed_offset>;

// All that each group has committed, in the topics that this client may see. With `stable_only`, a group
// fails while a transaction may still change its offsets.
task<by_group<group_offsets>> fetch_group_offsets(cluster& kafka, std::vector<std::string> groups,
                                                  bool stable_only = false);

// A broker refuses this for a group that has members.
task<by_group<>> commit_group_offsets(cluster& kafka, std::map<std::string, group_offsets> offsets);
bool means_group_has_members(const error& refusal);

}  // namespace ferry::kafka
