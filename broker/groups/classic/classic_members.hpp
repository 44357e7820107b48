#pragma once

#include <map>
#include <set>

#include "broker/groups/group_step.hpp"

namespace ferry::broker {

using protocol_list = std::vector<wire::join_group::request_protocol>;

struct classic_member {
    std::optional<std::string> instance_id;
    client_identity client;
    std::chrono::milliseconds session_timeout{};
    std::chrono::milliseconds rebalance_timeout{};
    protocol_list protocols;  // The preferred one first.
    shared_bytes assignment;

    std::uint64_t seniority = 0;  // Lower for those who came earlier.
    instant session_ends;
    std::optional<reply_ticket> held_join;
    std::optional<reply_ticket> held_sync;
    bool owes_sync = false;

    // Null if the member does not offer that protocol.
    [[nodiscard]] const shared_bytes* metadata_for(std::string_view protocol) const;
};

std::size_t size_of(const protocol_list& protocols);

// The members of a classic group, by id, and what follows from all of them together.
class classic_members {
public:
    using member_map = std::map<std::string, classic_member>;

    [[nodiscard]] member_map::iterator begin() { return members_.begin(); }
    [[nodiscard]] member_map::iterator end() { return members_.end(); }
    [[nodiscard]] member_map::const_iterator begin() const { return members_.begin(); }
    [[nodiscard]] member_map::const_iterator end() const { return members_.end(); }
    [[nodiscard]] std::size_t size() const { return members_.size(); }
    [[nodiscard]] bool empty() const { return members_.empty(); }

    classic_member& add(const std::string& id, classic_member member);
    void remove(const std::string& id);
    classic_member& rename(const std::string& from, const std::string& to);

    // These give null if there is none.
    classic_member* find(const std::string& id);
    [[nodiscard]] const std::string* id_of_instance(const std::string& instance_id) const;

    // The member, unless it is unknown or another process has taken over its instance id.
    outcome<classic_member*> identify(const std::string& id, const std::optional<std::string>& instance_id);

    [[nodiscard]] bool all_offer(std::string_view protocol) const;
    // Each member votes for its favourite among the protocols that all offer.
    [[nodiscard]] std::string elect_protocol() const;
    // The most senior member that has joined the current rebalance.
    [[nodiscard]] std::optional<std::string> elect_leader() const;
    [[nodiscard]] std::size_t joined_count() const;
    [[nodiscard]] duration longest_rebalance_timeout() const;
    [[nodiscard]] std::size_t metadata_bytes() const;
    // Of consumers. Nothing if some member's metadata is not a subscription.
    [[nodiscard]] std::optional<std::set<std::string>> subscribed_topics(std::string_view protocol) const;

private:
    member_map members_;
    std::map<std::string, std::string> id_by_instance_;
    std::uint64_t arrivals_ = 0;
};

}  // namespace ferry::broker
