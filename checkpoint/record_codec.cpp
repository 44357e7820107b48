#include "checkpoint/record_codec.hpp"

#include <algorithm>

#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::checkpoint {
namespace {

// Versions stay below the printable characters, which tells a newer ferry's record from someone's text.
constexpr char format_version_max = 31;

result<std::string> message_of(const kafka::record_view& record) {
    const std::string_view value = record.value ? as_text(*record.value) : "";
    if (value.empty() || value.front() < journal_format_version || value.front() > format_version_max) {
        return fail(error_kind::malformed, "the record at offset {} was not written by ferry", record.offset);
    }
    if (value.front() != journal_format_version) {
        return fail(
            error_kind::unsupported,
            "the record at offset {} has format {}, and this ferry reads format {}. Run a newer ferry",
            record.offset, int{value.front()}, int{journal_format_version});
    }
    return std::string{value.substr(1)};
}

cause load_cause(std::uint32_t number) {
    return cause{static_cast<std::uint8_t>(number)};
}

}  // namespace

std::string store_id(const kafka::uuid& id) {
    return std::string{as_text(id.bytes)};
}

kafka::uuid load_id(const std::string& bytes) {
    kafka::uuid id;
    std::copy_n(bytes.begin(), std::min(bytes.size(), id.bytes.size()), id.bytes.begin());
    return id;
}

shared_bytes to_batch(const google::protobuf::MessageLite& message, wall_time now) {
    const std::string value = journal_format_version + message.SerializeAsString();
    kafka::codec_set codecs;
    kafka::batch_builder builder{codecs};
    // A failover's report repeats its topics' names thousands of times.
    constexpr std::size_t plain_bytes_max = 512 * kib;
    builder.begin(
        {.codec = value.size() > plain_bytes_max ? kafka::compression::zstd : kafka::compression::none});
    builder.append(to_millis(now), {.value = as_bytes(value)});
    return builder.finish();
}

result<std::vector<stored_record>> records_of(const kafka::log_page& page, std::int64_t first_offset) {
    std::vector<stored_record> records;
    kafka::codec_set codecs;
    kafka::record_reader reader{codecs};
    for (const kafka::batch_view& batch : page.batches) {
        TRY(reader.open(batch));
        for (kafka::record_view record; reader.next(record);) {
            if (record.offset >= first_offset) {
                TRY_ASSIGN(std::string message, message_of(record));
                records.push_back({record.offset, std::move(message)});
            }
        }
        TRY(reader.outcome());
    }
    return records;
}

void store(const epoch_start& start, stored::EpochStart& out) {
    out.set_epoch(start.epoch);
    out.set_offset(start.offset.value);
}

epoch_start load(const stored::EpochStart& in) {
    return {in.epoch(), {in.offset()}};
}

void store(const partition_record& record, stored::Partition& out) {
    out.set_topic(record.source.topic);
    out.set_partition(record.source.partition);
    out.set_source_cluster_id(record.source_cluster_id);
    out.set_source_topic_id(store_id(record.source_topic_id));
    out.set_target_topic(record.target_topic);
    out.set_target_topic_id(store_id(record.target_topic_id));
    out.set_history(record.history);
    out.set_position(record.position.value);
    for (const epoch_start& start : record.source_epochs) {
        store(start, *out.add_source_epochs());
    }
    for (const rewind& back : record.rewinds) {
        stored::Rewind& stored_back = *out.add_rewinds();
        stored_back.set_number(back.number);
        stored_back.set_source(back.source.value);
        stored_back.set_target(back.target.value);
    }
    out.set_source_end(record.source_end.value);
    out.set_target_end(record.target_end.value);
    out.set_target_epoch(record.target_epoch);
    if (record.caught_up) {
        out.set_caught_up(to_millis(*record.caught_up));
    }
    if (record.taken_over) {
        out.mutable_takeover()->set_source(record.taken_over->source.value);
        out.mutable_takeover()->set_target(record.taken_over->target.value);
        out.mutable_takeover()->set_from_mirror_maker(record.taken_over->from_mirror_maker);
        out.mutable_takeover()->set_had_saved_position(record.taken_over->had_saved_position);
    }
    out.set_released(record.released);
    if (record.inherited) {
        stored::Inheritance& inherited = *out.mutable_inherited();
        inherited.set_lane(record.inherited->lane);
        inherited.set_history(record.inherited->up_to.in.history);
        inherited.set_rewind(record.inherited->up_to.in.rewind);
        inherited.set_source_end(record.inherited->up_to.source_end.value);
        inherited.set_target_end(record.inherited->up_to.target_end.value);
    }
    out.set_source_deleted(record.source_deleted);
    if (record.held) {
        stored::Hold& held = *out.mutable_hold();
        held.set_cause(std::to_underlying(record.held->why));
        held.set_explanation(record.held->explanation);
        held.set_since(to_millis(record.held->since));
        held.set_control_end(record.held->control_end);
    }
    out.set_lost_records(record.lost_records);
    for (const auto& [why, count] : record.incident_counts) {
        (*out.mutable_incident_counts())[std::to_underlying(why)] = count;
    }
}

partition_record load(const stored::Partition& in) {
    partition_record record{
        .source = {in.topic(), in.partition()},
        .source_cluster_id = in.source_cluster_id(),
        .source_topic_id = load_id(in.source_topic_id()),
        .target_topic = in.target_topic(),
        .target_topic_id = load_id(in.target_topic_id()),
        .history = in.history(),
        .position = {in.position()},
        .source_end = {in.source_end()},
        .target_end = {in.target_end()},
        .target_epoch = in.target_epoch(),
        .source_deleted = in.source_deleted(),
        .lost_records = in.lost_records(),
    };
    for (const stored::EpochStart& start : in.source_epochs()) {
        record.source_epochs.push_back(load(start));
    }
    for (const stored::Rewind& back : in.rewinds()) {
        record.rewinds.push_back({back.number(), {back.source()}, {back.target()}});
    }
    if (in.has_caught_up()) {
        record.caught_up = wall_time_from_millis(in.caught_up());
    }
    if (in.has_takeover()) {
        record.taken_over = {{in.takeover().source()},
                             {in.takeover().target()},
                             in.takeover().from_mirror_maker(),
                             in.takeover().had_saved_position()};
    }
    record.released = in.released();
    if (in.has_inherited()) {
        const stored::Inheritance& from = in.inherited();
        record.inherited = {from.lane(),
                            {{from.history(), from.rewind()}, {from.source_end()}, {from.target_end()}}};
    }
    if (in.has_hold()) {
        const stored::Hold& held = in.hold();
        record.held = {load_cause(held.cause()), held.explanation(), wall_time_from_millis(held.since()),
                       held.control_end()};
    }
    for (const auto& [why, count] : in.incident_counts()) {
        record.incident_counts[load_cause(why)] = count;
    }
    return record;
}

void store(const incident& event, stored::Incident& out) {
    out.set_cause(std::to_underlying(event.why));
    out.set_topic(event.topic);
    out.set_partition(event.partition);
    out.set_noticed(to_millis(event.noticed));
    out.set_first_offset(event.first_offset);
    out.set_end_offset(event.end_offset);
    out.set_lost_records(event.lost_records);
    out.set_explanation(event.explanation);
}

incident load(const stored::Incident& in) {
    return {
        .why = load_cause(in.cause()),
        .topic = in.topic(),
        .partition = in.partition(),
        .noticed = wall_time_from_millis(in.noticed()),
        .first_offset = in.first_offset(),
        .end_offset = in.end_offset(),
        .lost_records = in.lost_records(),
        .explanation = in.explanation(),
    };
}

}  // namespace ferry::checkpoint
