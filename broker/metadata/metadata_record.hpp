#pragma once

#include <tuple>
#include <variant>

#include "base/bytes.hpp"
#include "broker/metadata/controller.hpp"

// The steps of the metadata log. A stored record is its place in `metadata_record` and then its fields, so
// add new kinds at the end, and never change one that has been released.
namespace ferry::broker {

// The node leads its partitions in a new epoch. A power cut may have taken their unsynced ends, and readers
// can only find that out if what is written next has another epoch.
struct node_started {
    std::int32_t node_id = 0;

    auto fields() { return std::tie(node_id); }
};

struct topic_added {
    std::string name;
    kafka::uuid id;

    auto fields() { return std::tie(name, id); }
};

struct partitions_added {
    std::string topic;
    replica_lists replicas;

    auto fields() { return std::tie(topic, replicas); }
};

struct topic_removed {
    std::string name;

    auto fields() { return std::tie(name); }
};

struct configs_replaced {
    config_resource resource;
    config_map values;

    auto fields() { return std::tie(resource.kind, resource.name, values); }
};

struct producer_ids_reserved {
    std::int64_t next_id = 0;

    auto fields() { return std::tie(next_id); }
};

struct acl_record {
    acl rule;

    auto fields() {
        return std::tie(rule.resource, rule.pattern, rule.name, rule.principal, rule.host, rule.operation,
                        rule.permission);
    }
};

struct acl_added : acl_record {};
struct acl_removed : acl_record {};

struct scram_credential_set {
    std::string user;
    scram_mechanism mechanism = scram_mechanism::sha_256;
    scram_credential credential;

    auto fields() {
        return std::tie(user, mechanism, credential.iterations, credential.salt, credential.stored_key,
                        credential.server_key);
    }
};

struct scram_credential_removed {
    std::string user;
    scram_mechanism mechanism = scram_mechanism::sha_256;

    auto fields() { return std::tie(user, mechanism); }
};

struct quotas_replaced {
    quota_entity entity;
    quota_values values;

    auto fields() {
        return std::tie(entity.user.is, entity.user.name, entity.client_id.is, entity.client_id.name, values);
    }
};

using metadata_record = std::variant<node_started, topic_added, partitions_added, topic_removed,
                                     configs_replaced, producer_ids_reserved, acl_added, acl_removed,
                                     scram_credential_set, scram_credential_removed, quotas_replaced>;

// All of them take effect, or none.
using metadata_step = std::vector<metadata_record>;

shared_bytes encode_record(metadata_record record);
result<metadata_record> decode_record(byte_view bytes);

// The same records give the same image on every node.
void apply_record(cluster_image& image, const metadata_record& record, image_change& change);

}  // namespace ferry::broker
