#include "replicator/origins/origin_rules.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace ferry::replicator {

bool inbound_flow::writes(const std::string& topic) const {
    const checkpoint::copy_origin* origin = control->origin_of(topic);
    return origin != nullptr && !control->flow_retired() &&
           !control->retired_topics().contains(origin->source_topic) &&
           !control->held_back(origin->source_topic);
}

origin_verdict judge_origin(const std::string& topic, bool keeps_name, const crossing& between,
                            std::span<const inbound_flow> inbound) {
    origin_verdict verdict{.origin = {keeps_name, {between.source_cluster_id}, topic}};
    for (const inbound_flow& flow : inbound) {
        const checkpoint::copy_origin* origin = flow.control->origin_of(topic);
        if (origin == nullptr) {
            continue;
        }
        if (between.target_cluster_id.empty() || !origin->clusters.contains(between.target_cluster_id)) {
            verdict.origin.clusters.insert(origin->clusters.begin(), origin->clusters.end());
            continue;
        }
        if (!origin->keeps_name) {
            return {origin_verdict::kind::skip, fmt::format("the journal {} says that it came from {}",
                                                            flow.journal_topic, between.target_alias)};
        }
        // A producer id tells apart only the last hop.
        if (!keeps_name || flow.control->source_cluster_id() != between.target_cluster_id) {
            return {origin_verdict::kind::refuse,
                    fmt::format(
                        "the flow with the journal {} brings records from {} into it, and copying it would "
                        "send them back. With unchanged names, only two flows straight between two clusters "
                        "can form a cycle. Exclude the topic, or use `naming: prefix` in every flow",
                        flow.journal_topic, between.target_alias)};
        }
    }
    return verdict;
}

bool came_from(const std::string& cluster_id, std::int64_t producer_id,
               std::span<const inbound_flow> inbound) {
    return std::ranges::any_of(inbound, [&](const inbound_flow& flow) {
        return flow.control->source_cluster_id() == cluster_id &&
               flow.control->producer_ids().contains(producer_id);
    });
}

}  // namespace ferry::replicator
