#pragma once

#include "broker/metadata/metadata_rules.hpp"
#include "broker/security/access/caller.hpp"

// What the three requests about ACLs share.
namespace ferry::broker {

inline outcome<> may_manage_acls(const caller& sender, acl_operation operation, std::size_t entries = 0) {
    // Kafka's answer without an authorizer. MirrorMaker 2 asks, and logs any other as an error.
    if (!sender.acls_are_on()) {
        return refuse(error_code::security_disabled,
                      "This broker has no authorizer. Add `acls` to its file.");
    }
    TRY(sender.needs(operation, resource::cluster()));
    if (entries > acls_in_request_max) {
        return refuse(error_code::policy_violation, "One request may have {} entries.", acls_in_request_max);
    }
    return {};
}

template <class Asked>
acl_filter acl_filter_from(const Asked& asked) {
    return {.resource = acl_resource{asked.resource_type_filter},
            .pattern = acl_pattern{asked.pattern_type_filter},
            .name = asked.resource_name_filter,
            .principal = asked.principal_filter,
            .host = asked.host_filter,
            .operation = acl_operation{asked.operation},
            .permission = acl_permission{asked.permission_type}};
}

}  // namespace ferry::broker
