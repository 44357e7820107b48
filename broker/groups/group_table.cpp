#include "broker/groups/group_table.hpp"

#include "broker/groups/consumer/heartbeat_rules.hpp"

namespace ferry::broker {

group* group_table::find(std::string_view id) {
    const auto found = groups_.find(id);
    return found == groups_.end() ? nullptr : &found->second;
}

group& group_table::find_or_create(const std::string& id) {
    return groups_.try_emplace(id, id).first->second;
}

outcome<> group_table::join(const join_call& call, group_step& step) {
    const wire::join_group::request& request = call.request;
    const std::chrono::milliseconds session_timeout{request.session_timeout_ms};
    if (session_timeout < step.settings.session_timeout_min ||
        session_timeout > step.settings.session_timeout_max) {
        return refuse(error_code::invalid_session_timeout);
    }
    group* known = find(request.group_id);
    if (known != nullptr && (known->classic() != nullptr || known->has_members())) {
        return with_members(request.group_id, [&](auto& members) { return members.join(call, step); });
    }
    if (!request.member_id.empty()) {
        return refuse(error_code::unknown_member_id);
    }
    classic_group fresh{request.group_id};
    TRY(fresh.join(call, step));
    if (known != nullptr) {
        known->write_membership_tombstones(step);
    }
    find_or_create(request.group_id).membership = std::move(fresh);
    return {};
}

outcome<> group_table::sync(const wire::sync_group::request& request, reply_ticket ticket, group_step& step) {
    return with_members(request.group_id, [&](auto& members) { return members.sync(request, ticket, step); });
}

outcome<> group_table::heartbeat(const wire::heartbeat::request& request, group_step& step) {
    return with_members(request.group_id, [&](auto& members) { return members.heartbeat(request, step); });
}

outcome<consumer_group::response> group_table::consumer_heartbeat(const consumer_group::request& beat,
                                                                  const client_identity& client,
                                                                  group_step& step) {
    group* known = find(beat.group_id);
    if (known != nullptr && known->consumer() != nullptr) {
        return known->consumer()->heartbeat(beat, client, step);
    }
    if (beat.member_epoch != joining_epoch) {
        return refuse(error_code::group_id_not_found, "There is no consumer group {}.", beat.group_id);
    }
    consumer_group fresh{beat.group_id};
    if (known != nullptr && known->has_members()) {
        TRY_ASSIGN(fresh, consumer_group::adopt(beat.group_id, *known->classic(), step));
    } else if (known != nullptr) {
        known->write_membership_tombstones(step);
    }
    group& changed = find_or_create(beat.group_id);
    changed.membership = std::move(fresh);
    return changed.consumer()->heartbeat(beat, client, step);
}

outcome<> group_table::leave(const std::string& id, const std::string& member_id,
                             const std::optional<std::string>& instance_id, group_step& step) {
    return with_members(id, [&](auto& members) { return members.leave(member_id, instance_id, step); });
}

outcome<> group_table::delete_group(const std::string& id, group_step& step) {
    group* known = find(id);
    if (known == nullptr) {
        return refuse(error_code::group_id_not_found);
    }
    if (known->has_members()) {
        return refuse(error_code::non_empty_group);
    }
    known->drop_offsets(known->offsets.select([](const auto&, const auto&) { return true; }), step);
    known->write_membership_tombstones(step);
    groups_.erase(id);
    return {};
}

outcome<> group_table::commit(const std::string& id, const offset_caller& caller, const offset_map& offsets,
                              group_step& step) {
    if (group* known = find(id); known == nullptr) {
        if (caller.generation >= 0) {
            return refuse(caller.knows_member_epochs ? error_code::group_id_not_found
                                                     : error_code::illegal_generation);
        }
    } else if (known->classic() != nullptr) {
        TRY(known->classic()->admit_commit(caller, step));
    } else {
        partition_set partitions;
        for (const auto& [where, offset] : offsets) {
            partitions.insert({offset.topic_id, where.index});
        }
        TRY(known->consumer()->admit_commit(caller, partitions));
    }
    for (const auto& [where, offset] : offsets) {
        step.records.push_back(offset_record(id, where, offset));
        commit_offset(id, step.writer, where, offset);
    }
    return {};
}

void group_table::commit_offset(const std::string& id, const kafka::producer_stamp& writer,
                                const topic_partition& where, committed_offset offset) {
    committed_offsets& offsets = find_or_create(id).offsets;
    if (writer.transactional) {
        offsets.commit_pending(writer.id, where, std::move(offset));
        groups_by_producer_[writer.id].insert(id);
    } else {
        offsets.commit(where, std::move(offset));
    }
}

void group_table::end_transaction(std::int64_t producer_id, bool commit) {
    if (const auto ended = groups_by_producer_.extract(producer_id)) {
        for (const std::string& id : ended.mapped()) {
            if (group* known = find(id)) {
                known->offsets.end_transaction(producer_id, commit);
            }
        }
    }
}

void group_table::tick(const std::string& id, group_step& step) {
    std::visit([&](auto& members) { members.tick(step); }, groups_.at(id).membership);
}

void group_table::sweep(const std::string& id, group_step& step) {
    group& swept = groups_.at(id);
    swept.expire_offsets(step);
    if (swept.is_unused()) {
        swept.write_membership_tombstones(step);
        groups_.erase(id);
    }
}

void group_table::drop_offsets_of_deleted_topics(const std::string& id, group_step& step) {
    groups_.at(id).drop_offsets_of_deleted_topics(step);
}

}  // namespace ferry::broker
