#pragma once

#include <optional>
#include <string>

#include "broker/log/refusal.hpp"
#include "kafka/wire/acl.hpp"

// Access rules as the broker checks and finds them.
namespace ferry::broker {

using kafka::acl;
using kafka::acl_operation;
using kafka::acl_pattern;
using kafka::acl_permission;
using kafka::acl_resource;

inline constexpr std::string_view acl_wildcard = "*";
inline constexpr std::string_view cluster_resource_name = "kafka-cluster";

// As kafka-acls spells them.
std::string_view name_of(acl_resource resource);
std::string_view name_of(acl_operation operation);
std::string text_of(const acl& rule);

struct acl_filter {
    acl_resource resource = acl_resource::any;
    acl_pattern pattern = acl_pattern::any;
    std::optional<std::string> name;
    std::optional<std::string> principal;
    std::optional<std::string> host;
    acl_operation operation = acl_operation::any;
    acl_permission permission = acl_permission::any;

    [[nodiscard]] bool matches(const acl& rule) const;
};

// For what came from a client.
outcome<> check_acl(const acl& rule);
outcome<> check_acl_filter(const acl_filter& filter);

}  // namespace ferry::broker
