#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/io/address.hpp"
#include "broker/metadata/acl_table.hpp"
#include "broker/metadata/topic_partition.hpp"
#include "broker/metadata/user_settings.hpp"
#include "kafka/wire/uuid.hpp"

namespace ferry::broker {

using config_map = std::map<std::string, std::string, std::less<>>;

// The values are those on the wire.
enum class resource_kind : std::int8_t { topic = 2, broker = 4, group = 32 };

// What has configs. A broker's name is its id, or empty for the defaults of all brokers.
struct config_resource {
    resource_kind kind = resource_kind::topic;
    std::string name;

    friend auto operator<=>(const config_resource&, const config_resource&) = default;
};

struct broker_info {
    std::int32_t id = 0;
    // By listener. A client is told the addresses of the listener that it came through.
    std::map<std::string, address> advertised;
    std::optional<std::string> rack;
};

struct partition_info {
    std::vector<std::int32_t> replicas;
    std::vector<std::int32_t> in_sync;
    std::int32_t leader = -1;
    std::int32_t leader_epoch = 0;
};

struct topic_info {
    std::string name;
    kafka::uuid id;
    std::vector<partition_info> partitions;
};

// What replaying the metadata log gives. Pointers into it last until the next co_await.
struct cluster_image {
    std::string cluster_id;
    std::int32_t controller_id = -1;
    std::map<std::int32_t, broker_info> brokers;
    std::map<std::string, topic_info, std::less<>> topics;
    std::map<kafka::uuid, std::string> topic_names;
    std::map<config_resource, config_map> configs;
    std::size_t partition_count = 0;
    std::int64_t next_producer_id = 0;
    acl_table acls;
    std::map<std::string, scram_credentials, std::less<>> scram_users;
    std::map<quota_entity, quota_values> quotas;

    // Null if there is none.
    [[nodiscard]] const topic_info* find_topic(std::string_view name) const;
    [[nodiscard]] const topic_info* find_topic(const kafka::uuid& id) const;
    [[nodiscard]] const partition_info* find_partition(std::string_view topic, std::int32_t index) const;

    // Only those that were set.
    [[nodiscard]] const config_map& configs_of(const config_resource& resource) const;
};

}  // namespace ferry::broker
