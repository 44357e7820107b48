#pragma once

#include <set>
#include <string>
#include <vector>

#include "kafka/wire/acl.hpp"
#include "replicator/config/settings.hpp"

// The rights that a flow needs, from its settings alone.
namespace ferry::replicator {

// One name, or all that start with it.
struct name_range {
    std::string name;
    bool is_prefix = false;

    [[nodiscard]] bool includes(const name_range& other) const {
        return is_prefix ? other.name.starts_with(name) : *this == other;
    }

    friend auto operator<=>(const name_range&, const name_range&) = default;
};

using name_ranges = std::set<name_range>;

struct needed_right {
    std::string cluster;  // Its alias.
    kafka::acl_resource resource{};
    name_ranges names;
    std::set<kafka::acl_operation> operations;
    std::string purpose;
};

// The narrowest that ACLs can say of these patterns.
name_ranges ranges_of(const std::vector<std::string>& patterns);
// Of the copies' names.
name_ranges copies_of(const flow_settings& flow);
inline const name_ranges whole_cluster{{"kafka-cluster"}};

std::vector<needed_right> rights_to_mirror(const flow_settings& flow);

// Drops what an earlier entry gives or implies.
std::vector<needed_right> without_repeats(const std::vector<needed_right>& rights);

}  // namespace ferry::replicator
