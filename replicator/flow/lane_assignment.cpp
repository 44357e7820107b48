#include "replicator/flow/lane_assignment.hpp"

#include <algorithm>
#include <vector>

#include "kafka/wire/reader.hpp"
#include "kafka/wire/writer.hpp"

namespace ferry::replicator {
namespace {

// Later versions may only add fields at the end, so that releases can share a group during an upgrade.
constexpr std::int16_t share_version = 0;

// Those that hold most get the lanes that do not divide evenly.
std::map<std::string, std::size_t> quotas_for(std::int32_t lane_count, const shares_by_member& claims) {
    std::vector<std::string> members;
    for (const auto& [member, claim] : claims) {
        members.push_back(member);
    }
    std::ranges::sort(members, {}, [&](const std::string& member) {
        return std::pair{-std::ssize(claims.at(member).lanes), std::string_view{member}};
    });
    std::map<std::string, std::size_t> quotas;
    for (std::size_t rank = 0; rank < members.size(); ++rank) {
        quotas[members[rank]] = lane_count / members.size() + (rank < lane_count % members.size() ? 1 : 0);
    }
    return quotas;
}

}  // namespace

shares_by_member assign_lanes(std::int32_t lane_count, const shares_by_member& claims) {
    const std::map<std::string, std::size_t> quotas = quotas_for(lane_count, claims);
    shares_by_member shares;
    std::set<std::int32_t> claimed;
    std::set<std::int32_t> given;
    for (const auto& [member, claim] : claims) {
        std::set<std::int32_t>& kept = shares[member].lanes;
        claimed.insert(claim.lanes.begin(), claim.lanes.end());
        for (const std::int32_t lane : claim.lanes) {
            if (kept.size() < quotas.at(member) && given.insert(lane).second) {
                kept.insert(lane);
            }
        }
    }
    for (auto& [member, share] : shares) {
        for (std::int32_t lane = 0; lane < lane_count && share.lanes.size() < quotas.at(member); ++lane) {
            if (!claimed.contains(lane) && given.insert(lane).second) {
                share.lanes.insert(lane);
            }
        }
    }
    for (auto& [member, share] : shares) {
        share.signal = std::ssize(given) < lane_count ? 1 : 0;
    }
    return shares;
}

shared_bytes encode_share(const lane_share& share) {
    kafka::wire::writer out{share_version, false};
    out.integer(share_version);
    out.integer(share.signal);
    out.length(std::ssize(share.lanes));
    for (const std::int32_t lane : share.lanes) {
        out.integer(lane);
    }
    out.integer(share.members);
    out.integer(share.lane_count);
    return out.flatten();
}

lane_share decode_share(const shared_bytes& bytes, std::int32_t lane_count) {
    kafka::wire::reader in{bytes, share_version, false};
    in.integer<std::int16_t>();
    lane_share share{.signal = in.integer<std::int64_t>()};
    for (std::size_t left = in.list_length(sizeof(std::int32_t)).value_or(0); left > 0; --left) {
        if (const auto lane = in.integer<std::int32_t>(); lane >= 0 && lane < lane_count) {
            share.lanes.insert(lane);
        }
    }
    share.members = in.integer<std::int32_t>();
    share.lane_count = in.integer<std::int32_t>();
    return in.problem() == nullptr ? share : lane_share{};
}

}  // namespace ferry::replicator
