#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "replicator/topics/provisioning.hpp"

namespace ferry::replicator {

namespace config_key {
inline constexpr auto cleanup_policy = "cleanup.policy";
inline constexpr auto compression = "compression.type";
inline constexpr auto max_message_bytes = "max.message.bytes";
inline constexpr auto min_in_sync = "min.insync.replicas";
inline constexpr auto retention_bytes = "retention.bytes";
inline constexpr auto retention_ms = "retention.ms";
inline constexpr auto timestamp_type = "message.timestamp.type";
inline constexpr auto timestamp_after = "message.timestamp.after.max.ms";            // Since Kafka 3.6.
inline constexpr auto timestamp_before = "message.timestamp.before.max.ms";          // Since Kafka 3.6.
inline constexpr auto timestamp_difference = "message.timestamp.difference.max.ms";  // Until Kafka 4.0.
inline constexpr auto unclean_election = "unclean.leader.election.enable";
}  // namespace config_key

// The max.message.bytes of a fence by size. A transaction's marker has that many.
inline constexpr std::int32_t size_fence_bytes = 78;

using config_values = std::map<std::string, std::string>;
// No value: back to the cluster's default.
using config_changes = std::map<std::string, std::optional<std::string>>;

// What a cluster says of one topic.
struct topic_configs {
    struct entry {
        std::string value;
        bool set_on_topic = false;  // If not, it is the cluster's default.
    };

    std::map<std::string, entry, std::less<>> entries;

    [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
    [[nodiscard]] std::optional<std::int64_t> number(std::string_view key) const;
    // For a config that is a positive 32-bit number in Kafka.
    [[nodiscard]] std::optional<std::int32_t> count(std::string_view key) const;
    [[nodiscard]] bool has_policy(std::string_view policy) const;
    [[nodiscard]] topic_retention retention() const;
    [[nodiscard]] std::optional<std::int32_t> max_message_bytes() const {
        return count(config_key::max_message_bytes);
    }
};

// a=1, b=2
std::string listed(const config_values& values);
std::string listed(const config_changes& changes);

}  // namespace ferry::replicator
