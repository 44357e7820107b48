#pragma once

#include <cstdint>
#include <initializer_list>

// What a client is told that it may do. There is no authorizer, so that is everything.
namespace ferry::broker {

// The values are bit numbers on the wire.
enum class acl_operation : std::uint8_t {
    read = 3,
    write,
    create,
    remove,
    alter,
    describe,
    cluster_action,
    describe_configs,
    alter_configs,
    idempotent_write,
};

constexpr std::int32_t operation_bits(std::initializer_list<acl_operation> operations) {
    std::int32_t bits = 0;
    for (const acl_operation each : operations) {
        bits |= 1 << static_cast<int>(each);
    }
    return bits;
}

inline constexpr std::int32_t all_topic_operations = [] {
    using enum acl_operation;
    return operation_bits({read, write, create, remove, alter, describe, describe_configs, alter_configs});
}();

inline constexpr std::int32_t all_group_operations = [] {
    using enum acl_operation;
    return operation_bits({read, remove, describe, describe_configs, alter_configs});
}();

inline constexpr std::int32_t all_cluster_operations = [] {
    using enum acl_operation;
    return operation_bits(
        {create, alter, describe, cluster_action, describe_configs, alter_configs, idempotent_write});
}();

}  // namespace ferry::broker
