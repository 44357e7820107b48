#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "replicator/selection/topic_patterns.hpp"

namespace ferry::replicator {

// The flows of one file that copy with prefixes. It gives each topic one route to each cluster: the shortest,
// and of those the first in the file. So in a mesh a flow carries only its source's own topics.
class route_table {
public:
    explicit route_table(std::span<const flow_settings> flows);

    [[nodiscard]] bool has_flow_into(const std::string& alias) const;
    // If `flow` should leave this topic of its source to another route: how its records reach the target.
    [[nodiscard]] std::optional<std::string> other_route(const std::string& flow,
                                                         std::string_view topic) const;

    friend bool operator==(const route_table& left, const route_table& right) {
        return left.rules_ == right.rules_;
    }

private:
    struct hop {
        std::string flow;
        std::string from;
        std::string to;
        std::string prefix;
        topic_patterns patterns;
    };

    // A topic, by its name on one cluster.
    struct placed_topic {
        std::string cluster;
        std::string name;
    };

    [[nodiscard]] placed_topic origin_of(placed_topic copy) const;

    std::vector<hop> hops_;
    std::vector<std::vector<std::string>> rules_;  // What the hops were made from.
};

}  // namespace ferry::replicator
