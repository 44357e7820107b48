#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.hpp"
#include "kafka/client/cluster_view.hpp"
#include "replicator/topics/topic_configs.hpp"

namespace ferry::kafka {
class cluster;
}

namespace ferry::replicator {

// An outcome for every topic that was asked about. If a whole request fails, each topic has its error.
template <class T = void>
using by_topic = std::map<std::string, result<T>>;

struct new_topic {
    std::int32_t partitions = 0;
    std::optional<std::int16_t> replication_factor;  // Absent: the cluster's default.
    config_values configs;
};

// What a new topic would be like, as far as the cluster tells.
struct topic_preview {
    std::optional<std::int16_t> replication_factor;
    topic_configs configs;
};

// One cluster's admin requests, for any number of topics. Nothing is retried but a request that was too
// large.
class topic_admin {
public:
    virtual ~topic_admin() = default;

    [[nodiscard]] virtual const std::string& alias() const = 0;
    [[nodiscard]] virtual const kafka::cluster_view& view() const = 0;
    // Absent unless the cluster has shown that it takes only so many topics in one request.
    [[nodiscard]] virtual std::optional<std::size_t> request_cap() const = 0;

    virtual task<result<>> refresh(std::vector<std::string> topics) = 0;
    virtual task<by_topic<topic_configs>> describe(std::vector<std::string> topics) = 0;
    // Asks whether they could be created, and creates nothing.
    virtual task<by_topic<topic_preview>> preview(std::map<std::string, new_topic> topics) = 0;
    virtual task<by_topic<>> create(std::map<std::string, new_topic> topics) = 0;
    virtual task<by_topic<>> grow(std::map<std::string, std::int32_t> partition_counts) = 0;
    virtual task<by_topic<>> alter(std::map<std::string, config_changes> changes) = 0;
};

std::unique_ptr<topic_admin> make_topic_admin(kafka::cluster& cluster);

// Whether asking again may succeed although nobody has changed anything.
bool may_pass(const error& failure);

// Whether the cluster objects to a config's name or value.
bool is_config_refusal(const error& failure);

// Why a request that needs `right` failed, in words that name no topic, so that notices can be merged.
std::string reason_for(const error& failure, std::string_view right);

template <class Map>
std::vector<std::string> names_in(const Map& topics) {
    std::vector<std::string> names;
    names.reserve(topics.size());
    for (const auto& entry : topics) {
        names.push_back(entry.first);
    }
    return names;
}

}  // namespace ferry::replicator
