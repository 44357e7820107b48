#include "kafka/client/cluster_view.hpp"

#include <algorithm>

namespace ferry::kafka {
namespace {

result<topic_view> read_topic(const wire::metadata::response_topic& topic) {
    topic_view view{.problem = topic.error_code, .id = topic.topic_id, .internal = topic.is_internal};
    view.partitions.resize(topic.partitions.size());
    for (const auto& partition : topic.partitions) {
        if (partition.partition_index < 0 || partition.partition_index >= std::ssize(view.partitions)) {
            return fail(error_kind::malformed, "metadata lists partition {} of a topic that has {}",
                        partition.partition_index, view.partitions.size());
        }
        view.partitions[partition.partition_index] = {
            .leader = std::max(partition.leader_id, no_node),
            .leader_epoch = partition.leader_epoch,
            .replicas = static_cast<std::int32_t>(partition.replica_nodes.size()),
            .replicas_in_sync = static_cast<std::int32_t>(partition.isr_nodes.size()),
        };
    }
    return view;
}

// Brokers learn of changes at different times, so a reply can be older than the one before it. Epochs
// start again in a re-created topic, so they are compared only under one id.
void keep_newer_leaders(const topic_view& known, topic_view& heard) {
    if (!known.id.known() || known.id != heard.id) {
        return;
    }
    heard.partitions.resize(std::max(heard.partitions.size(), known.partitions.size()));
    for (std::size_t i = 0; i < known.partitions.size(); ++i) {
        if (known.partitions[i].leader_epoch > heard.partitions[i].leader_epoch) {
            heard.partitions[i] = known.partitions[i];
        }
    }
}

}  // namespace

std::string topic_partition::text() const {
    return fmt::format("{}/{}", topic, partition);
}

const topic_view* cluster_view::topic(std::string_view name) const {
    const auto found = topics.find(name);
    return found == topics.end() ? nullptr : &found->second;
}

const partition_view* cluster_view::partition(const topic_partition& which) const {
    const topic_view* found = topic(which.topic);
    if (found == nullptr || which.partition < 0 || which.partition >= std::ssize(found->partitions)) {
        return nullptr;
    }
    return &found->partitions[which.partition];
}

node_id cluster_view::leader_of(const topic_partition& which) const {
    const partition_view* found = partition(which);
    return found == nullptr || !brokers.contains(found->leader) ? no_node : found->leader;
}

result<> cluster_view::apply(const wire::metadata::response& reply, bool lists_all_topics) {
    TRY(check(reply.error_code));
    if (reply.brokers.empty()) {
        return fail(error_kind::unreachable, "the cluster lists no brokers yet");
    }
    const bool same_cluster = reply.cluster_id == cluster_id;
    cluster_view next{.cluster_id = reply.cluster_id, .controller = reply.controller_id};
    for (const auto& broker : reply.brokers) {
        next.brokers[broker.node_id] = {broker.host, static_cast<std::uint16_t>(broker.port)};
    }
    for (const auto& entry : reply.topics) {
        TRY_ASSIGN(topic_view heard, read_topic(entry));
        const std::string name = entry.name.value_or("");
        if (const topic_view* known = topic(name); same_cluster && known != nullptr) {
            keep_newer_leaders(*known, heard);
        }
        next.topics[name] = std::move(heard);
    }
    if (same_cluster && !lists_all_topics) {
        next.topics.merge(topics);
    }
    std::erase_if(next.topics, [](const auto& entry) {
        return entry.second.problem == error_code::unknown_topic_or_partition;
    });
    *this = std::move(next);
    return {};
}

}  // namespace ferry::kafka
