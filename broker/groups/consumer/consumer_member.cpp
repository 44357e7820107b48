#include "broker/groups/consumer/consumer_member.hpp"

#include <algorithm>
#include <utility>

namespace ferry::broker {
namespace {

using stored_holding = kafka::wire::consumer_group_state::current_topic;

std::vector<stored_holding> store_holdings(const held_partitions& held) {
    std::vector<stored_holding> topics = by_topic<stored_holding>(partitions_of(held));
    for (stored_holding& topic : topics) {
        topic.assignment_epochs.emplace();
        for (const std::int32_t index : topic.partitions) {
            topic.assignment_epochs->push_back(held.at({topic.topic_id, index}));
        }
    }
    return topics;
}

held_partitions load_holdings(const std::vector<stored_holding>& topics, std::int32_t member_epoch) {
    held_partitions held;
    for (const stored_holding& topic : topics) {
        const bool has_epochs =
            topic.assignment_epochs && topic.assignment_epochs->size() == topic.partitions.size();
        for (std::size_t i = 0; i < topic.partitions.size(); ++i) {
            held[{topic.topic_id, topic.partitions[i]}] =
                has_epochs ? (*topic.assignment_epochs)[i] : member_epoch;
        }
    }
    return held;
}

}  // namespace

partition_set partitions_of(const held_partitions& held) {
    partition_set partitions;
    for (const auto& [partition, since] : held) {
        partitions.insert(partitions.end(), partition);
    }
    return partitions;
}

void member_progress::reconcile(std::int32_t target_epoch, const partition_set& target,
                                const std::optional<partition_set>& owned,
                                const std::function<bool(const partition_id&)>& is_free) {
    const auto still_owns_revoked = [&] {
        return !owned ||
               std::ranges::any_of(*owned, [&](const auto& each) { return revoking.contains(each); });
    };
    if ((now == state::stable && epoch == target_epoch) || (now == state::revoking && still_owns_revoked())) {
        return;
    }

    const held_partitions released = std::exchange(revoking, {});
    for (auto next = assigned.begin(); next != assigned.end();) {
        if (const auto held = next++; !target.contains(held->first)) {
            revoking.insert(assigned.extract(held));
        }
    }
    if (!revoking.empty() && still_owns_revoked()) {
        now = state::revoking;
        return;
    }

    revoking.clear();
    now = state::stable;
    if (epoch != target_epoch) {
        previous_epoch = std::exchange(epoch, target_epoch);
    }
    for (const partition_id& partition : target) {
        if (released.contains(partition) || is_free(partition)) {
            assigned.emplace(partition, epoch);
        } else if (!assigned.contains(partition)) {
            now = state::awaiting_release;
        }
    }
}

bool member_progress::accepts_epoch(std::int32_t claimed, const std::optional<partition_set>& owned) const {
    return claimed == epoch ||
           (claimed < epoch && claimed == previous_epoch && owned &&
            std::ranges::all_of(*owned, [&](const auto& each) { return assigned.contains(each); }));
}

bool member_progress::has_held_since(const partition_id& partition, std::int32_t claimed) const {
    const held_partitions& holdings = assigned.contains(partition) ? assigned : revoking;
    const auto held = holdings.find(partition);
    return held != holdings.end() && held->second <= claimed;
}

kafka::wire::consumer_group_state::current member_progress::stored() const {
    return {epoch, previous_epoch, std::to_underlying(now), store_holdings(assigned),
            store_holdings(revoking)};
}

member_progress member_progress::from(const kafka::wire::consumer_group_state::current& stored) {
    return {stored.member_epoch, stored.previous_member_epoch, state{stored.state},
            load_holdings(stored.assigned_partitions, stored.member_epoch),
            load_holdings(stored.partitions_pending_revocation, stored.member_epoch)};
}

}  // namespace ferry::broker
