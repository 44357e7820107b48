#include "broker/groups/classic/classic_members.hpp"

#include <algorithm>

#include "broker/groups/classic/consumer_protocol.hpp"

namespace ferry::broker {

const shared_bytes* classic_member::metadata_for(std::string_view protocol) const {
    const auto found = std::ranges::find(protocols, protocol, &protocol_list::value_type::name);
    return found == protocols.end() ? nullptr : &found->metadata;
}

std::size_t size_of(const protocol_list& protocols) {
    std::size_t bytes = 0;
    for (const auto& protocol : protocols) {
        bytes += protocol.name.size() + protocol.metadata.size();
    }
    return bytes;
}

classic_member& classic_members::add(const std::string& id, classic_member member) {
    member.seniority = arrivals_++;
    if (member.instance_id) {
        id_by_instance_[*member.instance_id] = id;
    }
    return members_[id] = std::move(member);
}

void classic_members::remove(const std::string& id) {
    if (const auto removed = members_.extract(id); removed && removed.mapped().instance_id) {
        id_by_instance_.erase(*removed.mapped().instance_id);
    }
}

classic_member& classic_members::rename(const std::string& from, const std::string& to) {
    return add(to, std::move(members_.extract(from).mapped()));
}

classic_member* classic_members::find(const std::string& id) {
    const auto found = members_.find(id);
    return found == members_.end() ? nullptr : &found->second;
}

const std::string* classic_members::id_of_instance(const std::string& instance_id) const {
    const auto found = id_by_instance_.find(instance_id);
    return found == id_by_instance_.end() ? nullptr : &found->second;
}

outcome<classic_member*> classic_members::identify(const std::string& id,
                                                   const std::optional<std::string>& instance_id) {
    if (instance_id) {
        const std::string* holder = id_of_instance(*instance_id);
        if (holder == nullptr) {
            return refuse(error_code::unknown_member_id);
        }
        if (*holder != id) {
            return refuse(error_code::fenced_instance_id);
        }
    }
    if (classic_member* member = find(id)) {
        return member;
    }
    return refuse(error_code::unknown_member_id);
}

bool classic_members::all_offer(std::string_view protocol) const {
    return std::ranges::all_of(
        members_, [&](const auto& entry) { return entry.second.metadata_for(protocol) != nullptr; });
}

std::string classic_members::elect_protocol() const {
    std::map<std::string_view, std::size_t> votes;
    for (const auto& protocol : members_.begin()->second.protocols) {
        if (all_offer(protocol.name)) {
            votes.emplace(protocol.name, 0);
        }
    }
    for (const auto& [id, member] : members_) {
        const auto favourite = std::ranges::find_if(
            member.protocols, [&](const auto& protocol) { return votes.contains(protocol.name); });
        if (favourite != member.protocols.end()) {
            ++votes[favourite->name];
        }
    }
    const auto winner = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
    return winner == votes.end() ? std::string{} : std::string{winner->first};
}

std::optional<std::string> classic_members::elect_leader() const {
    const member_map::value_type* eldest = nullptr;
    for (const auto& entry : members_) {
        if (entry.second.held_join &&
            (eldest == nullptr || entry.second.seniority < eldest->second.seniority)) {
            eldest = &entry;
        }
    }
    return eldest == nullptr ? std::nullopt : std::optional{eldest->first};
}

std::size_t classic_members::joined_count() const {
    return std::ranges::count_if(members_,
                                 [](const auto& entry) { return entry.second.held_join.has_value(); });
}

duration classic_members::longest_rebalance_timeout() const {
    duration longest{};
    for (const auto& [id, member] : members_) {
        longest = std::max<duration>(longest, member.rebalance_timeout);
    }
    return longest;
}

std::size_t classic_members::metadata_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [id, member] : members_) {
        bytes += size_of(member.protocols);
    }
    return bytes;
}

std::optional<std::set<std::string>> classic_members::subscribed_topics(std::string_view protocol) const {
    std::set<std::string> topics;
    for (const auto& [id, member] : members_) {
        const shared_bytes* metadata = member.metadata_for(protocol);
        const auto subscription =
            read_consumer_protocol<classic_subscription>(metadata != nullptr ? *metadata : shared_bytes{});
        if (!subscription) {
            return std::nullopt;
        }
        topics.insert(subscription->topics.begin(), subscription->topics.end());
    }
    return topics;
}

}  // namespace ferry::broker
