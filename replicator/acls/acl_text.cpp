#include "replicator/acls/acl_text.hpp"

#include <fmt/core.h>

namespace ferry::replicator {

std::string_view keyword_of(kafka::acl_operation operation) {
    using enum kafka::acl_operation;
    switch (operation) {
        case all: return "All";
        case read: return "Read";
        case write: return "Write";
        case create: return "Create";
        case remove: return "Delete";
        case alter: return "Alter";
        case describe: return "Describe";
        case cluster_action: return "ClusterAction";
        case describe_configs: return "DescribeConfigs";
        case alter_configs: return "AlterConfigs";
        case idempotent_write: return "IdempotentWrite";
        default: return "Unknown";
    }
}

std::string_view keyword_of(kafka::acl_resource resource) {
    switch (resource) {
        case kafka::acl_resource::topic: return "topic";
        case kafka::acl_resource::group: return "group";
        case kafka::acl_resource::cluster: return "cluster";
        case kafka::acl_resource::transactional_id: return "transactional-id";
        default: return "unknown";
    }
}

std::string text_of(const kafka::acl& entry) {
    return fmt::format("{} {} {} on {} {}{}",
                       entry.permission == kafka::acl_permission::deny ? "deny" : "allow", entry.principal,
                       keyword_of(entry.operation), keyword_of(entry.resource), entry.name,
                       entry.pattern == kafka::acl_pattern::prefixed ? "*" : "");
}

}  // namespace ferry::replicator
