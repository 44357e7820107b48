#pragma once

#include <variant>

#include "broker/log/epoch_history.hpp"
#include "broker/metadata/cluster_image.hpp"

// What a controller can be asked to do.
namespace ferry::broker {

using replica_lists = std::vector<node_list>;

struct new_topic {
    std::string name;
    std::int32_t partitions = -1;  // -1 for the broker's default, as with the replication factor.
    std::int16_t replication_factor = -1;
    replica_lists assignments;  // Instead of the two numbers.
    config_map configs;
    bool validate_only = false;
};

struct topic_growth {
    std::string name;
    std::int32_t partitions = 0;               // In all.
    std::optional<replica_lists> assignments;  // Of the new ones.
    bool validate_only = false;
};

// The values are those on the wire.
enum class config_operation : std::int8_t { set, remove, append, subtract };

struct config_edit {
    std::string name;
    config_operation operation = config_operation::set;
    std::string value;
};

struct config_change {
    config_resource resource;
    std::vector<config_edit> edits;
    bool replace_all = false;  // Configs that are not named go back to their defaults.
    bool validate_only = false;
};

struct scram_change {
    std::string user;
    scram_mechanism mechanism = scram_mechanism::sha_256;
    std::optional<scram_credential> credential;  // Nothing deletes it.
};

struct quota_change {
    quota_entity entity;
    std::map<quota_kind, std::optional<double>> edits;  // Nothing lifts that quota.
    bool validate_only = false;
};

struct topic_creation {
    new_topic topic;
    kafka::uuid id;
};

struct topic_deletion {
    kafka::uuid id;
};

struct acl_creation {
    std::vector<acl> rules;
};

struct acl_deletion {
    std::vector<acl_filter> filters;
};

struct producer_id_reservation {};

struct leader_election {
    topic_partition where;
    bool unclean = false;  // Any live replica for a partition without a leader, or else the preferred one.
};

struct reassignment {
    topic_partition where;
    std::optional<node_list> target;  // Nothing cancels the one that is under way.
};

// Changes nothing, but is committed, so that whoever waits for it has seen all that came before. The first
// one gives the cluster its id.
struct roll_call {
    std::string cluster_id;
};

struct broker_registration {
    broker_info broker;
    bool may_be_short = false;  // It may have lost records that it once confirmed.
};

struct broker_fencing {
    std::int32_t id = 0;
    std::int64_t epoch = 0;
    bool fenced = true;
};

// A topic's name can pass to another topic while a message is under way. Its id cannot.
struct partition_key {
    kafka::uuid topic_id;
    std::int32_t index = 0;

    friend auto operator<=>(const partition_key&, const partition_key&) = default;
};

struct in_sync_proposal {
    partition_key where;
    std::int32_t version = 0;                      // Of the state that it is based on.
    std::map<std::int32_t, std::int64_t> members;  // With the broker epochs under which they fetched.
};

struct in_sync_proposals {
    std::vector<in_sync_proposal> all;
};

// About a replica whose log is unusable, or whose partition has no leader.
struct replica_report {
    partition_key where;
    std::int32_t leader_epoch = 0;
    std::optional<epoch_end> log_end;  // Nothing if it is unusable.
};

struct broker_report {
    std::int64_t epoch = 0;
    std::vector<replica_report> replicas;
};

// Brings every partition in line with the configs, and with what the brokers report.
struct partition_review {
    std::map<std::int32_t, broker_report> reports;
    bool prefer_first_replicas = false;
};

using metadata_command =
    std::variant<topic_creation, topic_deletion, topic_growth, config_change, acl_creation, acl_deletion,
                 scram_change, quota_change, producer_id_reservation, leader_election, reassignment,
                 roll_call, broker_registration, broker_fencing, in_sync_proposals, partition_review>;

}  // namespace ferry::broker
