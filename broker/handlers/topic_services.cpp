#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {

void topic_services::add_handlers(handler_registry& handlers) {
    serve_fetch(handlers, *this);
    serve_list_offsets(handlers, *this);
    serve_metadata(handlers, *this);
    serve_offset_for_leader_epoch(handlers, *this);
    serve_produce(handlers, *this);

    serve_alter_configs(handlers, *this);
    serve_alter_partition_reassignments(handlers, *this);
    serve_create_partitions(handlers, *this);
    serve_create_topics(handlers, *this);
    serve_delete_records(handlers, *this);
    serve_delete_topics(handlers, *this);
    serve_describe_cluster(handlers, *this);
    serve_describe_configs(handlers, *this);
    serve_describe_log_dirs(handlers, *this);
    serve_describe_producers(handlers, *this);
    serve_describe_quorum(handlers, *this);
    serve_elect_leaders(handlers, *this);
    serve_incremental_alter_configs(handlers, *this);
    serve_list_config_resources(handlers, *this);
    serve_list_partition_reassignments(handlers, *this);

    serve_alter_client_quotas(handlers, *this);
    serve_alter_user_scram_credentials(handlers, *this);
    serve_create_acls(handlers, *this);
    serve_delete_acls(handlers, *this);
    serve_describe_acls(handlers, *this);
    serve_describe_client_quotas(handlers, *this);
    serve_describe_user_scram_credentials(handlers, *this);
}

}  // namespace ferry::broker
