#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Access control entries, with Kafka's numbers. `any` and `match` are for filters.
namespace ferry::kafka {

enum class acl_resource : std::int8_t { any = 1, topic = 2, group = 3, cluster = 4, transactional_id = 5 };
enum class acl_pattern : std::int8_t { any = 1, match = 2, literal = 3, prefixed = 4 };
enum class acl_permission : std::int8_t { any = 1, deny = 2, allow = 3 };

enum class acl_operation : std::int8_t {
    any = 1,
    all = 2,
    read = 3,
    write = 4,
    create = 5,
    remove = 6,
    alter = 7,
    describe = 8,
    cluster_action = 9,
    describe_configs = 10,
    alter_configs = 11,
    idempotent_write = 12,
};

inline constexpr std::string_view every_principal = "User:*";

struct acl {
    acl_resource resource = acl_resource::topic;
    std::string name;
    acl_pattern pattern = acl_pattern::literal;
    std::string principal;
    std::string host = "*";
    acl_operation operation = acl_operation::all;
    acl_permission permission = acl_permission::allow;

    [[nodiscard]] bool covers(acl_resource kind, std::string_view resource_name) const {
        return resource == kind && (pattern == acl_pattern::prefixed ? resource_name.starts_with(name)
                                                                     : name == "*" || name == resource_name);
    }

    friend auto operator<=>(const acl&, const acl&) = default;
};

}  // namespace ferry::kafka
