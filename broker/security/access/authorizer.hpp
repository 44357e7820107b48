#pragma once

#include <optional>
#include <set>
#include <string>

#include "broker/metadata/acl_table.hpp"

namespace ferry::broker {

inline constexpr std::string_view user_prefix = "User:";

// Who is at the other end of a connection.
struct identity {
    std::string principal = "User:ANONYMOUS";
    std::string host;

    friend auto operator<=>(const identity&, const identity&) = default;
};

// A peer's address as ACLs name it, which is how Java prints it: IPv6 in full, and IPv4 never wrapped in it.
std::string acl_host_of(const std::string& ip_address);

struct resource {
    acl_resource kind;
    std::string_view name;

    static resource topic(std::string_view name) { return {acl_resource::topic, name}; }
    static resource group(std::string_view name) { return {acl_resource::group, name}; }
    static resource transactional_id(std::string_view name) { return {acl_resource::transactional_id, name}; }
    static resource cluster() { return {acl_resource::cluster, cluster_resource_name}; }
};

struct acl_settings {
    std::set<std::string, std::less<>> super_users;
    bool allow_everyone_if_no_acl_found = false;
};

// Decides as Kafka's StandardAuthorizer does. Without settings it allows everything.
class authorizer {
public:
    authorizer(const acl_table& rules, std::optional<acl_settings> settings)
        : rules_{rules}, settings_{std::move(settings)} {}

    [[nodiscard]] bool is_on() const { return settings_.has_value(); }
    [[nodiscard]] bool allows(const identity& who, acl_operation operation, resource what) const;
    // Whether that is so for any resource of the kind, existing or not.
    [[nodiscard]] bool allows_some(const identity& who, acl_operation operation, acl_resource kind) const;

private:
    const acl_table& rules_;
    std::optional<acl_settings> settings_;
};

}  // namespace ferry::broker
