#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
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

using node_list = std::vector<std::int32_t>;

inline bool has_node(const node_list& nodes, std::int32_t id) {
    return std::ranges::find(nodes, id) != nodes.end();
}

struct broker_info {
    std::int32_t id = 0;
    // By listener. A client is told the addresses of the listener that it came through.
    std::map<std::string, address> advertised;
    std::optional<std::string> rack;

    address peer;            // Where the other nodes reach it.
    std::string directory;   // The id of its data directory.
    std::int64_t epoch = 0;  // Tells one run of its process from the others.
    bool fenced = false;     // Silent or stopped. It leads nothing, and is in sync with nothing.

    // Null if it has no such listener.
    [[nodiscard]] const address* address_for(const std::string& listener) const {
        const auto found = advertised.find(listener);
        return found == advertised.end() ? nullptr : &found->second;
    }

    static auto fields(auto& self) {
        return std::tie(self.id, self.advertised, self.rack, self.peer.host, self.peer.port, self.directory,
                        self.epoch, self.fenced);
    }
};

struct partition_info {
    node_list replicas;
    node_list in_sync;
    std::int32_t leader = -1;
    std::int32_t leader_epoch = 0;

    std::int32_t version = 0;  // Rises with every change.
    // With fewer in sync, the high watermark stands still. So those who leave then still hold all that was
    // committed, and stay `eligible` to lead (KIP-966).
    std::int32_t in_sync_min = 1;
    node_list eligible;
    // During a reassignment. Both are among the replicas.
    node_list adding;
    node_list removing;

    [[nodiscard]] bool is_under_minimum() const { return std::ssize(in_sync) < in_sync_min; }
    [[nodiscard]] bool is_moving() const { return !adding.empty() || !removing.empty(); }

    static auto fields(auto& self) {
        return std::tie(self.replicas, self.in_sync, self.leader, self.leader_epoch, self.version,
                        self.in_sync_min, self.eligible, self.adding, self.removing);
    }
    friend bool operator==(const partition_info&, const partition_info&) = default;
};

struct topic_info {
    std::string name;
    kafka::uuid id;
    std::vector<partition_info> partitions;
};

// What replaying the metadata log gives. Pointers into it last until the next co_await.
struct cluster_image {
    std::string cluster_id;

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

    // Null unless it is registered and not fenced.
    [[nodiscard]] const broker_info* find_live_broker(std::int32_t id) const;

    // Only those that were set.
    [[nodiscard]] const config_map& configs_of(const config_resource& resource) const;
};

}  // namespace ferry::broker
