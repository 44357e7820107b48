#pragma once

#include "broker/coordination/versioned_record.hpp"
#include "kafka/wire/consumer_protocol.hpp"

// To the classic protocol, subscriptions and assignments are just bytes. Those of consumers have a format.
namespace ferry::broker {

inline constexpr std::string_view consumer_protocol_type = "consumer";

using classic_subscription = kafka::wire::consumer_protocol::subscription;
using classic_assignment = kafka::wire::consumer_protocol::assignment;

// A newer version only adds fields at the end, so it reads as the newest that we know.
inline result<std::int16_t> consumer_protocol_version(const shared_bytes& bytes) {
    TRY_ASSIGN(const std::int16_t version, read_prefix(bytes.view()));
    return std::clamp<std::int16_t>(version, 0, kafka::wire::consumer_protocol::definition.newest);
}

template <class Message>
result<Message> read_consumer_protocol(const shared_bytes& bytes) {
    TRY_ASSIGN(const std::int16_t version, consumer_protocol_version(bytes));
    return kafka::wire::decode<Message>(bytes.slice(sizeof version), version);
}

}  // namespace ferry::broker
