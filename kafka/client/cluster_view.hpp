#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/io/address.hpp"
#include "kafka/wire/metadata.hpp"

namespace ferry::kafka {

using node_id = std::int32_t;
inline constexpr node_id no_node = -1;

struct topic_partition {
    std::string topic;
    std::int32_t partition = 0;

    // As ferry's messages write it: orders/3.
    [[nodiscard]] std::string text() const;
    friend auto operator<=>(const topic_partition&, const topic_partition&) = default;
};

struct partition_view {
    node_id leader = no_node;
    std::int32_t leader_epoch = -1;
    std::int32_t replicas = 0;
    std::int32_t replicas_in_sync = 0;
};

struct topic_view {
    error_code problem = error_code::none;
    uuid id;
    bool internal = false;
    std::vector<partition_view> partitions;
};

// What a cluster last said of itself.
struct cluster_view {
    std::optional<std::string> cluster_id;
    node_id controller = no_node;
    std::map<node_id, address> brokers;  // As advertised, before the address map.
    // Those that were asked for. One that the cluster does not have is absent.
    std::map<std::string, topic_view, std::less<>> topics;

    [[nodiscard]] const topic_view* topic(std::string_view name) const;
    [[nodiscard]] const partition_view* partition(const topic_partition& which) const;
    [[nodiscard]] node_id leader_of(const topic_partition& which) const;

    // Takes in a reply. With `lists_all_topics`, a topic that it does not name is gone.
    result<> apply(const wire::metadata::response& reply, bool lists_all_topics);
};

}  // namespace ferry::kafka
