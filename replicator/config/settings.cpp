#include "replicator/config/settings.hpp"

#include <array>

namespace ferry::replicator {

std::string_view name_of(topic_naming naming) {
    return naming == topic_naming::prefix ? "prefix" : "same";
}

std::string_view name_of(delivery_mode delivery) {
    return delivery == delivery_mode::exactly_once ? "exactly-once" : "at-least-once";
}

std::string_view name_of(fence_choice fence) {
    constexpr std::array<std::string_view, 3> names{"auto", "acl", "size"};
    return names.at(std::to_underlying(fence));
}

std::string_view name_of(gap_policy on_gap) {
    return on_gap == gap_policy::carry_on ? "continue" : "halt";
}

// Narrow on purpose: copying an internal topic wastes a little space, but skipping `orders-internal`
// loses data on the day of a failover.
std::vector<std::string> default_excluded_topics() {
    return {
        "__.*",
        "(connect|connect-cluster|mirrormaker2-cluster)-(configs|offsets|status)",
        R"(mm2-.*\.internal)",
        R"(.*\.checkpoints\.internal)",
        R"(.*\.replica)",
    };
}

}  // namespace ferry::replicator
