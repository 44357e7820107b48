#include "broker/metadata/acl.hpp"

#include <array>

namespace ferry::broker {
namespace {

constexpr std::size_t acl_text_bytes_max = 4096;
// Nothing here asks about delegation tokens, users or two-phase commit, but rules for them can be stored.
constexpr acl_resource last_acl_resource{7};
constexpr acl_operation last_acl_operation{15};

template <class Enum>
bool is_between(Enum value, Enum first, Enum last) {
    return first <= value && value <= last;
}

}  // namespace

std::string_view name_of(acl_resource resource) {
    constexpr std::array names{"Any", "Topic", "Group", "Cluster", "TransactionalId", "DelegationToken",
                               "User"};
    return names.at(std::to_underlying(resource) - 1);
}

std::string_view name_of(acl_operation operation) {
    constexpr std::array names{"Any",           "All",
                               "Read",          "Write",
                               "Create",        "Delete",
                               "Alter",         "Describe",
                               "ClusterAction", "DescribeConfigs",
                               "AlterConfigs",  "IdempotentWrite",
                               "CreateTokens",  "DescribeTokens",
                               "TwoPhaseCommit"};
    return names.at(std::to_underlying(operation) - 1);
}

std::string text_of(const acl& rule) {
    return fmt::format("{} {} from {} to {} {}:{}:{}",
                       rule.permission == acl_permission::allow ? "allow" : "deny", rule.principal, rule.host,
                       name_of(rule.operation), name_of(rule.resource),
                       rule.pattern == acl_pattern::prefixed ? "prefixed" : "literal", rule.name);
}

bool acl_filter::matches(const acl& rule) const {
    const bool by_name =
        pattern == acl_pattern::match
            ? !name || rule.covers(rule.resource, *name)
            : (pattern == acl_pattern::any || pattern == rule.pattern) && (!name || name == rule.name);
    return by_name && (resource == acl_resource::any || resource == rule.resource) &&
           (!principal || principal == rule.principal) && (!host || host == rule.host) &&
           (operation == acl_operation::any || operation == rule.operation) &&
           (permission == acl_permission::any || permission == rule.permission);
}

outcome<> check_acl(const acl& rule) {
    const auto invalid = [](std::string_view why) { return refuse(error_code::invalid_request, "{}", why); };
    if (!is_between(rule.resource, acl_resource::topic, last_acl_resource) ||
        !is_between(rule.pattern, acl_pattern::literal, acl_pattern::prefixed) ||
        !is_between(rule.operation, acl_operation::all, last_acl_operation) ||
        !is_between(rule.permission, acl_permission::deny, acl_permission::allow)) {
        return invalid("An ACL needs one definite resource type, pattern type, operation and permission.");
    }
    if (rule.name.empty()) {
        return invalid("An ACL needs a resource name. Use * for all.");
    }
    if (rule.resource == acl_resource::cluster && rule.name != cluster_resource_name) {
        return invalid("The only name of the Cluster resource is kafka-cluster.");
    }
    if (!rule.principal.contains(':')) {
        return invalid("A principal is written as User:NAME.");
    }
    // It would match nobody, which for a denial is worse than an error.
    if (rule.host.contains('/')) {
        return invalid("An ACL's host is one IP address or *, not a network.");
    }
    if (rule.name.size() + rule.principal.size() + rule.host.size() > acl_text_bytes_max) {
        return refuse(error_code::invalid_request, "An ACL's texts may have {} bytes in all.",
                      acl_text_bytes_max);
    }
    return {};
}

outcome<> check_acl_filter(const acl_filter& filter) {
    if (!is_between(filter.resource, acl_resource::any, last_acl_resource) ||
        !is_between(filter.pattern, acl_pattern::any, acl_pattern::prefixed) ||
        !is_between(filter.operation, acl_operation::any, last_acl_operation) ||
        !is_between(filter.permission, acl_permission::any, acl_permission::allow)) {
        return refuse(error_code::invalid_request,
                      "The filter has a type, operation or permission that is unknown.");
    }
    return {};
}

}  // namespace ferry::broker
