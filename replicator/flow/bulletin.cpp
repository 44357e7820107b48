#include "replicator/flow/bulletin.hpp"

#include <utility>

#include "checkpoint/entry_codec.hpp"
#include "replicator/flow/bulletin.pb.h"

namespace ferry::replicator {
namespace {

template <class Message, class Value>
void post_if_known(Message& out, void (Message::*setter)(Value), const std::optional<Value>& value) {
    if (value) {
        (out.*setter)(*value);
    }
}

template <class Value>
std::optional<Value> if_posted(bool is_there, const Value& value) {
    return is_there ? std::optional{value} : std::nullopt;
}

cause posted_cause(std::uint32_t number) {
    return cause{static_cast<std::uint8_t>(number)};
}

void put(const partition_status& in, posted::Partition& out) {
    using message = posted::Partition;
    out.set_partition(in.partition);
    out.set_paused(in.paused);
    if (in.halted) {
        out.mutable_halted()->set_cause(std::to_underlying(in.halted->why));
        out.mutable_halted()->set_explanation(in.halted->explanation);
        out.mutable_halted()->set_since(to_millis(in.halted->since));
    }
    post_if_known(out, &message::set_position, in.position);
    post_if_known(out, &message::set_source_end, in.source_end);
    post_if_known(out, &message::set_lag_records, in.lag_records);
    post_if_known(out, &message::set_blocked_records, in.blocked_records);
    post_if_known(out, &message::set_blocking_producer_id, in.blocking_producer_id);
    post_if_known(out, &message::set_blocked_seconds, in.blocked_seconds);
    post_if_known(out, &message::set_lag_seconds, in.lag_seconds);
    post_if_known(out, &message::set_retention_headroom_seconds, in.retention_headroom_seconds);
    out.set_copied_records(in.copied_records);
    out.set_copied_bytes(in.copied_bytes);
    out.set_reencoded_records(in.reencoded_records);
    out.set_filtered_records(in.filtered_records);
    out.set_dead_letters(in.dead_letters);
    out.set_lost_records(in.lost_records);
    for (const auto& [why, count] : in.incident_counts) {
        (*out.mutable_incident_counts())[std::to_underlying(why)] = count;
    }
}

partition_status take(const posted::Partition& in, const posted::Partition& named, std::int32_t lane) {
    partition_status out{
        .topic = named.topic(),
        .target_topic = named.target_topic(),
        .partition = in.partition(),
        .lane = lane,
        .paused = in.paused(),
        .halted =
            if_posted(in.has_halted(), halt{posted_cause(in.halted().cause()), in.halted().explanation(),
                                            wall_time_from_millis(in.halted().since())}),
        .position = if_posted(in.has_position(), in.position()),
        .source_end = if_posted(in.has_source_end(), in.source_end()),
        .lag_records = if_posted(in.has_lag_records(), in.lag_records()),
        .blocked_records = if_posted(in.has_blocked_records(), in.blocked_records()),
        .blocking_producer_id = if_posted(in.has_blocking_producer_id(), in.blocking_producer_id()),
        .blocked_seconds = if_posted(in.has_blocked_seconds(), in.blocked_seconds()),
        .lag_seconds = if_posted(in.has_lag_seconds(), in.lag_seconds()),
        .retention_headroom_seconds =
            if_posted(in.has_retention_headroom_seconds(), in.retention_headroom_seconds()),
        .copied_records = in.copied_records(),
        .copied_bytes = in.copied_bytes(),
        .reencoded_records = in.reencoded_records(),
        .filtered_records = in.filtered_records(),
        .dead_letters = in.dead_letters(),
        .lost_records = in.lost_records(),
    };
    for (const auto& [why, count] : in.incident_counts()) {
        out.incident_counts[posted_cause(why)] = count;
    }
    return out;
}

void put(const group_status& in, posted::Group& out) {
    out.set_name(in.name);
    out.set_state(std::to_underlying(in.state));
    out.set_explanation(in.explanation);
    out.set_partitions(in.partitions);
    post_if_known(out, &posted::Group::set_source_lag_records, in.source_lag_records);
    post_if_known(out, &posted::Group::set_target_lag_records, in.target_lag_records);
    out.set_reread_at_most(in.reread_at_most);
    post_if_known(out, &posted::Group::set_checkpoint_age_seconds, in.checkpoint_age_seconds);
}

group_status take(const posted::Group& in) {
    return {
        .name = in.name(),
        .state = group_state{static_cast<std::uint8_t>(in.state())},
        .explanation = in.explanation(),
        .partitions = in.partitions(),
        .source_lag_records = if_posted(in.has_source_lag_records(), in.source_lag_records()),
        .target_lag_records = if_posted(in.has_target_lag_records(), in.target_lag_records()),
        .reread_at_most = in.reread_at_most(),
        .checkpoint_age_seconds = if_posted(in.has_checkpoint_age_seconds(), in.checkpoint_age_seconds()),
    };
}

void put(const lane_report& in, posted::Lane& out) {
    out.set_index(in.lane.index);
    out.set_transactional_id(in.lane.transactional_id);
    if (in.lane.problem) {
        out.set_problem(*in.lane.problem);
    }
    out.set_has_read_journal(in.has_read_journal);
    std::string_view topic_before;
    for (const partition_status& partition : in.partitions) {
        posted::Partition& entry = *out.add_partitions();
        if (std::exchange(topic_before, partition.topic) != partition.topic) {
            entry.set_topic(partition.topic);
            entry.set_target_topic(partition.target_topic);
        }
        put(partition, entry);
    }
    for (const incident& event : in.incidents) {
        out.add_incidents(checkpoint::encode_incident(event));
    }
    out.mutable_notices()->Add(in.notices.begin(), in.notices.end());
}

lane_report take(const posted::Lane& in) {
    lane_report out{
        .lane = {in.index(), in.transactional_id(), if_posted(in.has_problem(), in.problem())},
        .has_read_journal = in.has_read_journal(),
        .notices = {in.notices().begin(), in.notices().end()},
    };
    const posted::Partition* named = &posted::Partition::default_instance();
    for (const posted::Partition& partition : in.partitions()) {
        named = partition.topic().empty() ? named : &partition;
        out.partitions.push_back(take(partition, *named, in.index()));
    }
    for (const std::string& bytes : in.incidents()) {
        if (std::optional<incident> event = checkpoint::decode_incident(bytes)) {
            out.incidents.push_back(*std::move(event));
        }
    }
    return out;
}

}  // namespace

std::string encode_bulletin(const bulletin& news) {
    posted::Bulletin out;
    out.set_instance(news.instance);
    for (const lane_report& report : news.lanes) {
        put(report, *out.add_lanes());
    }
    for (const group_status& group : news.groups.groups) {
        put(group, *out.add_groups());
    }
    out.mutable_group_notices()->Add(news.groups.notices.begin(), news.groups.notices.end());
    return out.SerializeAsString();
}

std::optional<bulletin> decode_bulletin(const std::string& bytes) {
    posted::Bulletin in;
    if (!in.ParseFromString(bytes)) {
        return std::nullopt;
    }
    bulletin news{.instance = in.instance(),
                  .groups = {.notices = {in.group_notices().begin(), in.group_notices().end()}}};
    for (const posted::Lane& report : in.lanes()) {
        news.lanes.push_back(take(report));
    }
    for (const posted::Group& group : in.groups()) {
        news.groups.groups.push_back(take(group));
    }
    return news;
}

}  // namespace ferry::replicator
