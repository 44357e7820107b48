#pragma once

#include "base/io/environment.hpp"
#include "broker/partitions/batch_validator.hpp"
#include "broker/partitions/fetch_sessions.hpp"
#include "broker/partitions/local_partitions.hpp"
#include "broker/partitions/transaction_gate.hpp"
#include "broker/server/handler_registry.hpp"

namespace ferry::broker {

namespace wire = kafka::wire;

// What the handlers in data/, admin/ and security/ work with.
struct topic_services {
    environment& env;
    controller& cluster;
    const configuration& configs;
    local_partitions& partitions;
    transaction_gate& transactions;

    batch_validator validator{static_cast<std::size_t>(configs.number("max.decompressed.bytes"))};
    fetch_sessions sessions{
        env.random, static_cast<std::size_t>(configs.number("max.incremental.fetch.session.cache.slots"))};

    void add_handlers(handler_registry& handlers);
};

// Copies a refusal into any part of a reply that has these two fields.
template <class Reply, class T>
void put_outcome(Reply& reply, const outcome<T>& answer) {
    reply.error_code = code_of(answer);
    if (!answer && !answer.error().message.empty()) {
        reply.error_message = answer.error().message;
    }
}

// One for each file of the same name.
void serve_fetch(handler_registry& handlers, topic_services& node);
void serve_replica_fetch(handler_registry& handlers, topic_services& node);
void serve_list_offsets(handler_registry& handlers, topic_services& node);
void serve_metadata(handler_registry& handlers, topic_services& node);
void serve_offset_for_leader_epoch(handler_registry& handlers, topic_services& node);
void serve_produce(handler_registry& handlers, topic_services& node);

void serve_alter_configs(handler_registry& handlers, topic_services& node);
void serve_alter_partition_reassignments(handler_registry& handlers, topic_services& node);
void serve_create_partitions(handler_registry& handlers, topic_services& node);
void serve_create_topics(handler_registry& handlers, topic_services& node);
void serve_delete_records(handler_registry& handlers, topic_services& node);
void serve_delete_topics(handler_registry& handlers, topic_services& node);
void serve_describe_cluster(handler_registry& handlers, topic_services& node);
void serve_describe_configs(handler_registry& handlers, topic_services& node);
void serve_describe_log_dirs(handler_registry& handlers, topic_services& node);
void serve_describe_producers(handler_registry& handlers, topic_services& node);
void serve_describe_quorum(handler_registry& handlers, topic_services& node);
void serve_elect_leaders(handler_registry& handlers, topic_services& node);
void serve_incremental_alter_configs(handler_registry& handlers, topic_services& node);
void serve_list_config_resources(handler_registry& handlers, topic_services& node);
void serve_list_partition_reassignments(handler_registry& handlers, topic_services& node);

void serve_alter_client_quotas(handler_registry& handlers, topic_services& node);
void serve_alter_user_scram_credentials(handler_registry& handlers, topic_services& node);
void serve_create_acls(handler_registry& handlers, topic_services& node);
void serve_delete_acls(handler_registry& handlers, topic_services& node);
void serve_describe_acls(handler_registry& handlers, topic_services& node);
void serve_describe_client_quotas(handler_registry& handlers, topic_services& node);
void serve_describe_user_scram_credentials(handler_registry& handlers, topic_services& node);

}  // namespace ferry::broker
