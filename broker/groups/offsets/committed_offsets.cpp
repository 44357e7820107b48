#include "broker/groups/offsets/committed_offsets.hpp"

#include <algorithm>
#include <set>

#include "broker/groups/record_keys.hpp"

namespace ferry::broker {

state_record offset_tombstone(const std::string& group, const topic_partition& where) {
    return {encode_key(std::to_underlying(group_record_type::offset),
                       wire::group_state::offset_key{group, where.topic, where.index}),
            std::nullopt};
}

state_record offset_record(const std::string& group, const topic_partition& where,
                           const committed_offset& offset) {
    // Only version 1 has room for the expiry that old clients may ask for.
    const std::int16_t version = offset.expire_timestamp >= 0 ? 1 : 4;
    return {offset_tombstone(group, where).key, encode_value(version, offset)};
}

void committed_offsets::commit(const topic_partition& where, committed_offset offset) {
    in_force_[where] = std::move(offset);
    overtake_pending(where, next_order_);
}

void committed_offsets::commit_pending(std::int64_t producer_id, const topic_partition& where,
                                       committed_offset offset) {
    pending_[producer_id][where] = {std::move(offset), next_order_++};
}

void committed_offsets::overtake_pending(const topic_partition& where, std::uint64_t before) {
    for (auto& [producer_id, offsets] : pending_) {
        if (const auto found = offsets.find(where); found != offsets.end() && found->second.order < before) {
            found->second.overtaken = true;
        }
    }
}

void committed_offsets::end_transaction(std::int64_t producer_id, bool commit) {
    auto ended = pending_.extract(producer_id);
    if (!ended || !commit) {
        return;
    }
    for (auto& [where, pending] : ended.mapped()) {
        if (!pending.overtaken) {
            in_force_[where] = std::move(pending.offset);
            overtake_pending(where, pending.order);
        }
    }
}

void committed_offsets::erase(const topic_partition& where) {
    in_force_.erase(where);
    for (auto& [producer_id, offsets] : pending_) {
        offsets.erase(where);
    }
    std::erase_if(pending_, [](const auto& entry) { return entry.second.empty(); });
}

bool committed_offsets::is_pending(const topic_partition& where) const {
    return std::ranges::any_of(pending_, [&](const auto& entry) { return entry.second.contains(where); });
}

std::vector<topic_partition> committed_offsets::select(const filter& wanted) const {
    std::set<topic_partition> found;
    for (const auto& [where, offset] : in_force_) {
        if (wanted(where, offset)) {
            found.insert(where);
        }
    }
    for (const auto& [producer_id, offsets] : pending_) {
        for (const auto& [where, pending] : offsets) {
            if (wanted(where, pending.offset)) {
                found.insert(where);
            }
        }
    }
    return {found.begin(), found.end()};
}

}  // namespace ferry::broker
