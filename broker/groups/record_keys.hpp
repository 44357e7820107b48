#pragma once

#include "broker/coordination/versioned_record.hpp"
#include "kafka/wire/group_state.hpp"

// The keys of __consumer_offsets, with Kafka's numbers, so that its formatters read the topic.
namespace ferry::broker {

enum class group_record_type : std::int16_t {
    offset = 1,
    classic_group = 2,
    consumer_group = 3,
    consumer_member = 5,
    target_epoch = 6,
    member_target = 7,
    member_current = 8,
};

inline shared_bytes group_record_key(group_record_type type, const std::string& group) {
    return encode_key(std::to_underlying(type), kafka::wire::group_state::group_key{group});
}

inline shared_bytes member_record_key(group_record_type type, const std::string& group,
                                      const std::string& member) {
    return encode_key(std::to_underlying(type), kafka::wire::group_state::member_key{group, member});
}

}  // namespace ferry::broker
