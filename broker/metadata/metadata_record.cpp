#include "broker/metadata/metadata_record.hpp"

#include "broker/metadata/field_codec.hpp"

namespace ferry::broker {
namespace {

struct record_applier {
    cluster_image& image;
    image_change& change;

    void operator()(const node_started& started) const {
        for (auto& [name, topic] : image.topics) {
            for (partition_info& partition : topic.partitions) {
                partition.leader_epoch += partition.leader == started.node_id ? 1 : 0;
            }
            note_changed(name);
        }
    }

    void operator()(const topic_added& added) const {
        image.topics[added.name] = {added.name, added.id};
        image.topic_names[added.id] = added.name;
    }

    void operator()(const partitions_added& added) const {
        for (const auto& replicas : added.replicas) {
            image.topics.at(added.topic).partitions.push_back({replicas, replicas, replicas.at(0)});
        }
        image.partition_count += added.replicas.size();
        note_changed(added.topic);
    }

    void operator()(const topic_removed& removed) const {
        topic_info topic = std::move(image.topics.at(removed.name));
        image.topics.erase(topic.name);
        image.topic_names.erase(topic.id);
        image.configs.erase({resource_kind::topic, topic.name});
        image.partition_count -= topic.partitions.size();
        change.removed_topics.push_back(std::move(topic));
    }

    void operator()(const configs_replaced& replaced) const {
        if (replaced.values.empty()) {
            image.configs.erase(replaced.resource);
        } else {
            image.configs[replaced.resource] = replaced.values;
        }
        if (replaced.resource.kind == resource_kind::topic) {
            note_changed(replaced.resource.name);
        } else if (replaced.resource.kind == resource_kind::broker) {
            change.broker_configs_changed = true;
        }
    }

    void operator()(const producer_ids_reserved& reserved) const {
        image.next_producer_id = reserved.next_id;
    }

    void operator()(const acl_added& added) const { image.acls.add(added.rule); }
    void operator()(const acl_removed& removed) const { image.acls.remove(removed.rule); }

    void operator()(const scram_credential_set& set) const {
        image.scram_users[set.user][set.mechanism] = set.credential;
    }

    void operator()(const scram_credential_removed& removed) const {
        scram_credentials& credentials = image.scram_users[removed.user];
        credentials.erase(removed.mechanism);
        if (credentials.empty()) {
            image.scram_users.erase(removed.user);
        }
    }

    void operator()(const quotas_replaced& replaced) const {
        if (replaced.values.empty()) {
            image.quotas.erase(replaced.entity);
        } else {
            image.quotas[replaced.entity] = replaced.values;
        }
    }

    void operator()(const cluster_founded& founded) const { image.cluster_id = founded.id; }

    void operator()(const broker_changed& changed) const {
        image.brokers[changed.broker.id] = changed.broker;
        change.brokers_changed = true;
    }

    void operator()(const partition_changed& changed) const {
        image.topics.at(changed.topic).partitions.at(changed.index) = changed.state;
        note_changed(changed.topic);
    }

    void note_changed(const std::string& topic) const {
        if (change.changed_topics.empty() || change.changed_topics.back() != topic) {
            change.changed_topics.push_back(topic);
        }
    }
};

}  // namespace

shared_bytes encode_record(const metadata_record& record) {
    return encode_fields(record);
}

result<metadata_record> decode_record(byte_view bytes) {
    const std::uint32_t kind = kafka::wire::reader{shared_bytes::copy_of(bytes), 0, true}.varint();
    if (kind >= std::variant_size_v<metadata_record>) {
        return fail(error_kind::unsupported,
                    "metadata record of kind {} is from a newer ferry. Use that one.", kind);
    }
    result<metadata_record> record = decode_fields<metadata_record>(shared_bytes::copy_of(bytes));
    if (!record) {
        return fail(record.error().within(fmt::format("metadata record of kind {} does not parse", kind)));
    }
    return record;
}

shared_bytes encode_step(const metadata_step& step) {
    return encode_fields(step);
}

result<metadata_step> decode_step(shared_bytes bytes) {
    return decode_fields<metadata_step>(std::move(bytes));
}

void apply_record(cluster_image& image, const metadata_record& record, image_change& change) {
    std::visit(record_applier{image, change}, record);
}

metadata_step records_of(const cluster_image& image) {
    metadata_step step{cluster_founded{image.cluster_id}, producer_ids_reserved{image.next_producer_id}};
    for (const auto& [id, broker] : image.brokers) {
        step.emplace_back(broker_changed{broker});
    }
    for (const auto& [name, topic] : image.topics) {
        step.emplace_back(topic_added{name, topic.id});
        for (std::int32_t index = 0; const partition_info& state : topic.partitions) {
            step.emplace_back(partitions_added{name, {state.replicas}});
            step.emplace_back(partition_changed{name, index++, state});
        }
    }
    for (const auto& [resource, values] : image.configs) {
        step.emplace_back(configs_replaced{resource, values});
    }
    for (const acl& rule : image.acls.matching({})) {
        step.emplace_back(acl_added{{rule}});
    }
    for (const auto& [user, credentials] : image.scram_users) {
        for (const auto& [mechanism, credential] : credentials) {
            step.emplace_back(scram_credential_set{user, mechanism, credential});
        }
    }
    for (const auto& [entity, values] : image.quotas) {
        step.emplace_back(quotas_replaced{entity, values});
    }
    return step;
}

}  // namespace ferry::broker
