#pragma once

#include <tuple>
#include <variant>

#include "base/bytes.hpp"
#include "broker/metadata/metadata_command.hpp"

// The steps of the metadata log. A stored record is its place in `metadata_record` and then its fields, so
// add new kinds at the end, and never change one that has been released.
namespace ferry::broker {

// The node leads its partitions in a new epoch. A power cut may have taken their unsynced ends, and readers
// can only find that out if what is written next has another epoch.
struct node_started {
    std::int32_t node_id = 0;

    static auto fields(auto& self) { return std::tie(self.node_id); }
};

struct topic_added {
    std::string name;
    kafka::uuid id;

    static auto fields(auto& self) { return std::tie(self.name, self.id); }
};

struct partitions_added {
    std::string topic;
    replica_lists replicas;

    static auto fields(auto& self) { return std::tie(self.topic, self.replicas); }
};

struct topic_removed {
    std::string name;

    static auto fields(auto& self) { return std::tie(self.name); }
};

struct configs_replaced {
    config_resource resource;
    config_map values;

    static auto fields(auto& self) { return std::tie(self.resource.kind, self.resource.name, self.values); }
};

struct producer_ids_reserved {
    std::int64_t next_id = 0;

    static auto fields(auto& self) { return std::tie(self.next_id); }
};

struct acl_record {
    acl rule;

    static auto fields(auto& self) {
        return std::tie(self.rule.resource, self.rule.pattern, self.rule.name, self.rule.principal,
                        self.rule.host, self.rule.operation, self.rule.permission);
    }
};

struct acl_added : acl_record {};
struct acl_removed : acl_record {};

struct scram_credential_set {
    std::string user;
    scram_mechanism mechanism = scram_mechanism::sha_256;
    scram_credential credential;

    static auto fields(auto& self) {
        return std::tie(self.user, self.mechanism, self.credential.iterations, self.credential.salt,
                        self.credential.stored_key, self.credential.server_key);
    }
};

struct scram_credential_removed {
    std::string user;
    scram_mechanism mechanism = scram_mechanism::sha_256;

    static auto fields(auto& self) { return std::tie(self.user, self.mechanism); }
};

struct quotas_replaced {
    quota_entity entity;
    quota_values values;

    static auto fields(auto& self) {
        return std::tie(self.entity.user.is, self.entity.user.name, self.entity.client_id.is,
                        self.entity.client_id.name, self.values);
    }
};

struct cluster_founded {
    std::string id;

    static auto fields(auto& self) { return std::tie(self.id); }
};

struct broker_changed {
    broker_info broker;

    static auto fields(auto& self) { return std::tie(self.broker); }
};

struct partition_changed {
    std::string topic;
    std::int32_t index = 0;
    partition_info state;

    static auto fields(auto& self) { return std::tie(self.topic, self.index, self.state); }
};

using metadata_record = std::variant<node_started, topic_added, partitions_added, topic_removed,
                                     configs_replaced, producer_ids_reserved, acl_added, acl_removed,
                                     scram_credential_set, scram_credential_removed, quotas_replaced,
                                     cluster_founded, broker_changed, partition_changed>;

// All of them take effect, or none.
using metadata_step = std::vector<metadata_record>;

// What one step did to the image.
struct image_change {
    std::vector<topic_info> removed_topics;
    std::vector<std::string> changed_topics;  // New, grown, with other leaders or with other configs.
    bool broker_configs_changed = false;
    bool brokers_changed = false;
};

shared_bytes encode_record(const metadata_record& record);
result<metadata_record> decode_record(byte_view bytes);
shared_bytes encode_step(const metadata_step& step);
result<metadata_step> decode_step(shared_bytes bytes);

// The same records give the same image on every node.
void apply_record(cluster_image& image, const metadata_record& record, image_change& change);

// The records that make this image out of an empty one.
metadata_step records_of(const cluster_image& image);

}  // namespace ferry::broker
