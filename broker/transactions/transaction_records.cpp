#include "broker/transactions/transaction_records.hpp"

#include "broker/coordination/versioned_record.hpp"
#include "kafka/wire/transaction_state.hpp"

namespace ferry::broker {
namespace {

namespace stored = kafka::wire::transaction_state;

constexpr std::int16_t transaction_key_type = 0;
constexpr std::int16_t transaction_value_version = 1;

}  // namespace

state_record transaction_tombstone(const std::string& id) {
    return {encode_key(transaction_key_type, stored::key{id}), std::nullopt};
}

state_record transaction_record(const std::string& id, const transaction& state) {
    std::vector<stored::value_topic> topics;
    for (const topic_partition& partition : state.partitions) {
        if (topics.empty() || topics.back().topic != partition.topic) {
            topics.push_back({partition.topic});
        }
        topics.back().partition_ids.push_back(partition.index);
    }
    const stored::value value{
        .producer_id = state.producer.id,
        .previous_producer_id = state.previous_producer_id,
        .next_producer_id = state.next_producer_id,
        .producer_epoch = state.producer.epoch,
        .transaction_timeout_ms = static_cast<std::int32_t>(state.timeout.count()),
        .transaction_status = std::to_underlying(state.phase),
        .transaction_partitions = std::move(topics),
        .transaction_last_update_timestamp_ms = to_millis(state.updated),
        .transaction_start_timestamp_ms = state.started ? to_millis(*state.started) : -1,
        .client_transaction_version = std::to_underlying(state.protocol)};
    return {transaction_tombstone(id).key, encode_value(transaction_value_version, value)};
}

result<std::string> read_transactional_id(byte_view key) {
    TRY_ASSIGN(const stored::key decoded, decode_key<stored::key>(key));
    return decoded.transactional_id;
}

result<transaction> read_transaction(byte_view value) {
    TRY_ASSIGN(const stored::value decoded, decode_value<stored::value>(value));
    const transaction_phase phase{decoded.transaction_status};
    if (phase < transaction_phase::empty || phase > transaction_phase::complete_abort) {
        return fail(error_kind::malformed, "unknown transaction status {}", decoded.transaction_status);
    }
    transaction state{.producer = {decoded.producer_id, decoded.producer_epoch},
                      .previous_producer_id = decoded.previous_producer_id,
                      .next_producer_id = decoded.next_producer_id,
                      .timeout = std::chrono::milliseconds{decoded.transaction_timeout_ms},
                      .phase = phase,
                      .protocol = transaction_protocol{decoded.client_transaction_version},
                      .updated = wall_time_from_millis(decoded.transaction_last_update_timestamp_ms)};
    if (decoded.transaction_start_timestamp_ms >= 0) {
        state.started = wall_time_from_millis(decoded.transaction_start_timestamp_ms);
    }
    if (decoded.transaction_partitions) {
        for (const stored::value_topic& topic : *decoded.transaction_partitions) {
            for (const std::int32_t index : topic.partition_ids) {
                state.partitions.insert({topic.topic, index});
            }
        }
    }
    return state;
}

}  // namespace ferry::broker
