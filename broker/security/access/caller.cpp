#include "broker/security/access/caller.hpp"

namespace ferry::broker {
namespace {

error_code denial_code_of(acl_resource kind) {
    switch (kind) {
        case acl_resource::topic: return error_code::topic_authorization_failed;
        case acl_resource::group: return error_code::group_authorization_failed;
        case acl_resource::transactional_id: return error_code::transactional_id_authorization_failed;
        default: return error_code::cluster_authorization_failed;
    }
}

std::vector<acl_operation> operations_of(acl_resource kind) {
    using enum acl_operation;
    switch (kind) {
        case acl_resource::topic:
            return {read, write, create, remove, alter, describe, describe_configs, alter_configs};
        case acl_resource::group: return {read, remove, describe, describe_configs, alter_configs};
        case acl_resource::cluster:
            return {create,           alter,         describe,        cluster_action,
                    describe_configs, alter_configs, idempotent_write};
        default: return {};
    }
}

}  // namespace

outcome<> caller::needs(acl_operation operation, resource what) const {
    if (may(operation, what)) {
        return {};
    }
    record(audit_kind::denied, fmt::format("{} on {}:{}", name_of(operation), name_of(what.kind), what.name));
    // Without the name, which a client that gave a topic's id may not be allowed to learn.
    return refuse(denial_code_of(what.kind), "The client lacks {} on this {}.", name_of(operation),
                  name_of(what.kind));
}

std::int32_t caller::operations_on(resource what) const {
    std::int32_t bits = 0;
    for (const acl_operation operation : operations_of(what.kind)) {
        bits |= may(operation, what) ? 1 << std::to_underlying(operation) : 0;
    }
    return bits;
}

std::function<bool(std::string_view)> caller::topic_visibility() const {
    if (!rules_.is_on()) {
        return {};
    }
    return [&rules = rules_, who = from_.who](std::string_view topic) {
        return rules.allows(who, acl_operation::describe, resource::topic(topic));
    };
}

void caller::record(audit_kind kind, std::string detail) const {
    audit_.record({kind, from_.who, std::string{from_.listener}, std::string{from_.client_id},
                   std::string{from_.request}, std::move(detail)});
}

}  // namespace ferry::broker
