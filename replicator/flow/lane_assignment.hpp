#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "base/bytes.hpp"

// How the leader of a flow's group shares out the lanes, and what the members send each other.
namespace ferry::replicator {

struct lane_share {
    std::set<std::int32_t> lanes;
    // In an assignment: not 0 if some lane waits for its owner to let go, so every member must join again.
    // In a claim: a number that differs each time, since a coordinator ignores a join that repeats itself.
    std::int64_t signal = 0;
    // In an assignment: how many members the leader shared how many lanes among.
    std::int32_t members = 0;
    std::int32_t lane_count = 0;

    friend bool operator==(const lane_share&, const lane_share&) = default;
};

using shares_by_member = std::map<std::string, lane_share>;

// Balances the lanes while moving as few as it can. A lane that must move goes to nobody in this round, so
// that its owner can commit before its successor fences it.
shares_by_member assign_lanes(std::int32_t lane_count, const shares_by_member& claims);

shared_bytes encode_share(const lane_share& share);
// Bytes that make no sense give no lanes.
lane_share decode_share(const shared_bytes& bytes, std::int32_t lane_count);

}  // namespace ferry::replicator
