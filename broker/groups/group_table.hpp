#pragma once

#include "broker/groups/group.hpp"

namespace ferry::broker {

// The groups of one partition of __consumer_offsets. It finds or makes the group that a request is for, and
// changes a group's protocol: to KIP-848 with its first such member, and back when a classic one finds it
// empty.
class group_table {
public:
    using group_map = std::map<std::string, group, std::less<>>;

    [[nodiscard]] const group_map& groups() const { return groups_; }
    // Null if there is none.
    group* find(std::string_view id);

    outcome<> join(const join_call& call, group_step& step);
    outcome<> sync(const wire::sync_group::request& request, reply_ticket ticket, group_step& step);
    outcome<> heartbeat(const wire::heartbeat::request& request, group_step& step);
    outcome<consumer_group::response> consumer_heartbeat(const consumer_group::request& beat,
                                                         const client_identity& client, group_step& step);
    outcome<> leave(const std::string& id, const std::string& member_id,
                    const std::optional<std::string>& instance_id, group_step& step);
    outcome<> delete_group(const std::string& id, group_step& step);

    // The offsets wait for their transaction if the step has a writer.
    outcome<> commit(const std::string& id, const offset_caller& caller, const offset_map& offsets,
                     group_step& step);
    void end_transaction(std::int64_t producer_id, bool commit);

    // Acts on the deadlines of members and rebalances.
    void tick(const std::string& id, group_step& step);
    // Expires offsets, and removes the group if it is left with nothing.
    void sweep(const std::string& id, group_step& step);
    void drop_offsets_of_deleted_topics(const std::string& id, group_step& step);

    // group_table_replay.cpp
    result<> replay(const kafka::producer_stamp& writer, byte_view key, kafka::nullable_view value);
    void resume(const std::string& id, group_step& step);

private:
    // Calls `action` with the group's members, whichever protocol they have.
    template <class Action>
    outcome<> with_members(const std::string& id, Action action) {
        group* known = find(id);
        return known == nullptr ? refuse(error_code::unknown_member_id)
                                : std::visit(action, known->membership);
    }

    group& find_or_create(const std::string& id);
    void commit_offset(const std::string& id, const kafka::producer_stamp& writer,
                       const topic_partition& where, committed_offset offset);
    result<> replay_offset(const kafka::producer_stamp& writer, byte_view key, kafka::nullable_view value);
    result<> replay_membership(group_record_type type, const wire::group_state::member_key& key,
                               kafka::nullable_view value);
    void replay_group_tombstone(group_record_type type, const std::string& id);

    group_map groups_;
    std::map<std::int64_t, std::set<std::string>> groups_by_producer_;  // Of open transactions.
};

}  // namespace ferry::broker
