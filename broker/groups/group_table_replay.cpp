// Rebuilds the groups from __consumer_offsets. Compaction may have removed any record that a later one with
// the same key replaces, so no record counts on an earlier one.

#include "broker/groups/group_table.hpp"

namespace ferry::broker {

result<> group_table::replay(const kafka::producer_stamp& writer, byte_view key, kafka::nullable_view value) {
    TRY_ASSIGN(const std::int16_t number, read_prefix(key));
    switch (const group_record_type type{number}) {
        case group_record_type::offset: return replay_offset(writer, key, value);
        case group_record_type::target_epoch: return {};
        case group_record_type::classic_group:
        case group_record_type::consumer_group: {
            TRY_ASSIGN(const auto decoded, decode_key<wire::group_state::group_key>(key));
            if (!value) {
                replay_group_tombstone(type, decoded.group);
                return {};
            }
            return replay_membership(type, {decoded.group}, value);
        }
        case group_record_type::consumer_member:
        case group_record_type::member_target:
        case group_record_type::member_current: {
            TRY_ASSIGN(const auto decoded, decode_key<wire::group_state::member_key>(key));
            return replay_membership(type, decoded, value);
        }
    }
    return fail(error_kind::unsupported, "a key has type {}, which a newer release wrote", number);
}

result<> group_table::replay_offset(const kafka::producer_stamp& writer, byte_view key,
                                    kafka::nullable_view value) {
    TRY_ASSIGN(const auto decoded, decode_key<wire::group_state::offset_key>(key));
    const topic_partition where{decoded.topic, decoded.partition};
    if (value) {
        TRY_ASSIGN(committed_offset offset, decode_value<committed_offset>(*value));
        commit_offset(decoded.group, writer, where, std::move(offset));
    } else if (group* known = find(decoded.group)) {
        known->offsets.erase(where);
    }
    return {};
}

result<> group_table::replay_membership(group_record_type type, const wire::group_state::member_key& key,
                                        kafka::nullable_view value) {
    if (type == group_record_type::classic_group) {
        TRY_ASSIGN(const auto stored, decode_value<wire::group_state::classic_group>(*value));
        find_or_create(key.group).membership.emplace<classic_group>(key.group, stored);
        return {};
    }
    if (const group* known = find(key.group); known == nullptr || known->consumer() == nullptr) {
        if (!value) {
            return {};
        }
        find_or_create(key.group).membership.emplace<consumer_group>(key.group);
    }
    return find(key.group)->consumer()->replay(type, key.member_id, value);
}

// It ends the group, or only its use of one protocol: then the offsets stay.
void group_table::replay_group_tombstone(group_record_type type, const std::string& id) {
    group* known = find(id);
    if (known == nullptr || (known->classic() != nullptr) != (type == group_record_type::classic_group)) {
        return;
    }
    known->membership.emplace<classic_group>(id);
    if (known->offsets.empty()) {
        groups_.erase(id);
    }
}

void group_table::resume(const std::string& id, group_step& step) {
    group& loaded = groups_.at(id);
    std::visit([&](auto& members) { members.resume(step); }, loaded.membership);
    loaded.drop_offsets_of_deleted_topics(step);
}

}  // namespace ferry::broker
