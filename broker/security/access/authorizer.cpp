#include "broker/security/access/authorizer.hpp"

#include <algorithm>
#include <array>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "base/bytes.hpp"

namespace ferry::broker {
namespace {

bool names_client(const acl& rule, const identity& who) {
    return (rule.principal == who.principal || rule.principal == kafka::every_principal) &&
           (rule.host == who.host || rule.host == acl_wildcard);
}

// A right to use or change something includes seeing it. A denial includes nothing.
bool names_operation(const acl& rule, acl_operation asked) {
    using enum acl_operation;
    const acl_operation given = rule.operation;
    if (given == all || given == asked) {
        return true;
    }
    if (rule.permission == acl_permission::deny) {
        return false;
    }
    return (asked == describe && (given == read || given == write || given == remove || given == alter)) ||
           (asked == describe_configs && given == alter_configs);
}

}  // namespace

std::string acl_host_of(const std::string& ip_address) {
    in6_addr parsed{};
    if (inet_pton(AF_INET6, ip_address.substr(0, ip_address.find('%')).c_str(), &parsed) != 1) {
        return ip_address;
    }
    const byte_view bytes{parsed.s6_addr};
    if (IN6_IS_ADDR_V4MAPPED(&parsed)) {
        return fmt::format("{}", fmt::join(bytes.last(4), "."));
    }
    std::array<std::uint16_t, 8> groups{};
    for (std::size_t i = 0; i < groups.size(); ++i) {
        groups[i] = load_big_endian<std::uint16_t>(&bytes[2 * i]);
    }
    return fmt::format("{:x}", fmt::join(groups, ":"));
}

bool authorizer::allows(const identity& who, acl_operation operation, resource what) const {
    if (!settings_ || settings_->super_users.contains(who.principal)) {
        return true;
    }
    const std::vector<const acl_table::rule_set*> covering = rules_.covering(what.kind, what.name);
    // Any rule about the resource closes it, whoever that rule is for.
    bool allowed = covering.empty() && settings_->allow_everyone_if_no_acl_found;
    for (const acl_table::rule_set* rules : covering) {
        for (const acl& rule : *rules) {
            if (names_client(rule, who) && names_operation(rule, operation)) {
                if (rule.permission == acl_permission::deny) {
                    return false;
                }
                allowed = true;
            }
        }
    }
    return allowed;
}

bool authorizer::allows_some(const identity& who, acl_operation operation, acl_resource kind) const {
    // No prefix and no name but the wildcard covers the empty name.
    if (allows(who, operation, {kind, ""})) {
        return true;
    }
    const auto leaves_something = [&](const acl& rule) {
        // Of all that a prefix covers, this name is the one that no narrower rule denies.
        const std::string sample = rule.pattern == acl_pattern::prefixed ? rule.name + '\0' : rule.name;
        return allows(who, operation, {kind, sample});
    };
    const auto has_such_rule = [&](std::string_view principal) {
        const acl_filter granted{
            .resource = kind, .principal = std::string{principal}, .permission = acl_permission::allow};
        return std::ranges::any_of(rules_.matching(granted), leaves_something);
    };
    return has_such_rule(who.principal) || has_such_rule(kafka::every_principal);
}

}  // namespace ferry::broker
