#include "broker/metadata/cluster_image.hpp"

namespace ferry::broker {

const topic_info* cluster_image::find_topic(std::string_view name) const {
    const auto found = topics.find(name);
    return found == topics.end() ? nullptr : &found->second;
}

const topic_info* cluster_image::find_topic(const kafka::uuid& id) const {
    const auto found = topic_names.find(id);
    return found == topic_names.end() ? nullptr : find_topic(found->second);
}

const partition_info* cluster_image::find_partition(std::string_view topic, std::int32_t index) const {
    const topic_info* found = find_topic(topic);
    return found != nullptr && index >= 0 && index < std::ssize(found->partitions) ? &found->partitions[index]
                                                                                   : nullptr;
}

const broker_info* cluster_image::find_live_broker(std::int32_t id) const {
    const auto found = brokers.find(id);
    return found == brokers.end() || found->second.fenced ? nullptr : &found->second;
}

const config_map& cluster_image::configs_of(const config_resource& resource) const {
    static const config_map none;
    const auto found = configs.find(resource);
    return found == configs.end() ? none : found->second;
}

}  // namespace ferry::broker
