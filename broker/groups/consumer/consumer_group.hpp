#pragma once

#include "broker/groups/classic/classic_group.hpp"
#include "broker/groups/consumer/consumer_member.hpp"
#include "broker/groups/group_step.hpp"
#include "broker/groups/record_keys.hpp"
#include "kafka/wire/consumer_group_describe.hpp"
#include "kafka/wire/consumer_group_heartbeat.hpp"

namespace ferry::broker {

// A group whose partitions the broker assigns (KIP-848). Any change of members, subscriptions or topics
// raises the group's epoch and gives a new target, and each member then moves toward it, heartbeat by
// heartbeat.
class consumer_group {
public:
    using request = wire::consumer_group_heartbeat::request;
    using response = wire::consumer_group_heartbeat::response;

    explicit consumer_group(std::string id) : id_{std::move(id)} {}

    // The request has passed check_heartbeat.
    outcome<response> heartbeat(const request& beat, const client_identity& client, group_step& step);
    // For LeaveGroup, from a classic member or an operator.
    outcome<> leave(const std::string& member_id, const std::optional<std::string>& instance_id,
                    group_step& step);
    void tick(group_step& step);

    [[nodiscard]] outcome<> admit_commit(const offset_caller& caller, const partition_set& partitions) const;
    [[nodiscard]] outcome<> admit_fetch(const offset_caller& caller) const;

    [[nodiscard]] bool empty() const { return members_.empty(); }
    [[nodiscard]] std::string_view state_name() const;
    [[nodiscard]] std::set<std::string> subscribed_topics(const cluster_image& cluster) const;

    // consumer_group_classic_members.cpp
    // The same members and partitions under the new protocol. `old` is dissolved unless this refuses.
    static outcome<consumer_group> adopt(const std::string& id, classic_group& old, group_step& step);
    outcome<> join(const join_call& call, group_step& step);
    outcome<> sync(const wire::sync_group::request& asked, reply_ticket ticket, group_step& step);
    outcome<> heartbeat(const wire::heartbeat::request& asked, group_step& step);

    // consumer_group_records.cpp
    [[nodiscard]] wire::consumer_group_describe::response_group describe(const cluster_image& cluster) const;
    result<> replay(group_record_type type, const std::string& member_id, kafka::nullable_view value);
    void resume(group_step& step);
    void write_tombstones(group_step& step) const;

private:
    using member_map = std::map<std::string, consumer_member>;

    outcome<member_map::iterator> enrol(const request& beat, group_step& step);
    outcome<member_map::iterator> identify(const std::string& member_id,
                                           const std::optional<std::string>& instance_id);
    outcome<member_map::iterator> find_or_add(const std::string& member_id, const group_step& step);
    member_map::iterator find_instance(const std::string& instance_id);
    member_map::iterator take_over(member_map::iterator away, const std::string& member_id, group_step& step);
    outcome<response> depart(const request& beat, group_step& step);
    void remove(member_map::iterator member, group_step& step);

    // Gives whether the change calls for a new target.
    bool update_profile(member_map::iterator member, const request& beat, const client_identity& client,
                        std::optional<wire::consumer_group_state::member_classic_terms> classic,
                        group_step& step);
    void follow_changes(bool members_changed, group_step& step);
    void assign(std::vector<assignee> wishes, const partition_counts& topics, group_step& step);
    [[nodiscard]] std::string_view preferred_assignor() const;
    void advance(member_map::iterator member, const std::optional<partition_set>& owned, group_step& step);
    static void keep_alive(consumer_member& member, group_step& step);
    void set_progress(member_map::iterator member, member_progress progress, group_step& step);
    void index_holdings(const member_progress& progress, bool held);

    // consumer_group_classic_members.cpp
    outcome<member_map::iterator> enrol_classic(const wire::join_group::request& asked, const std::string& id,
                                                group_step& step);
    outcome<consumer_member*> identify_classic(const std::string& member_id,
                                               const std::optional<std::string>& instance_id,
                                               std::int32_t generation, group_step& step);

    // consumer_group_records.cpp
    void write_whole_member(const member_map::value_type& member, group_step& step) const;
    void write_epoch(group_step& step) const;
    void write_member(group_record_type type, const member_map::value_type& member, group_step& step) const;
    void write_member_tombstones(const std::string& member_id, group_step& step) const;

    std::string id_;
    // As in Kafka, a new group has epoch 1, so that its first member gets 2.
    std::int32_t epoch_ = 1;
    std::int64_t topics_hash_ = 0;  // Of the subscribed topics' ids and sizes.
    std::optional<std::uint64_t> seen_cluster_version_;
    member_map members_;
    partition_set held_;  // By anyone.
};

}  // namespace ferry::broker
